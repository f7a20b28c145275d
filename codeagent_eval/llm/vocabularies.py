"""Keeps tiktoken, which litellm uses, from downloading its vocabularies."""

import hashlib
from pathlib import Path


def use_bundled_vocabularies(folder: Path) -> None:
    """Makes tiktoken read only the files in this folder, which are named after the SHA-1 of their address.

    In litellm's wheel for Windows they have CRLF line ends. They parse the same, but fail tiktoken's checksum, so it
    would delete them and download them from OpenAI.
    """
    from tiktoken import load

    def read_bundled(blobpath: str, expected_hash: str | None = None) -> bytes:
        return (folder / hashlib.sha1(blobpath.encode()).hexdigest()).read_bytes()

    load.read_file_cached = read_bundled
