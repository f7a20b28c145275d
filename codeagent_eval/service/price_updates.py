"""Fetches newer prices when the user asks. Nothing here ever runs by itself."""

import threading
import time
from concurrent.futures import Future
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.base.errors import AppError, InputError
from codeagent_eval.core.base.paths import AppPaths, absolute
from codeagent_eval.core.base.private_files import make_private_folder
from codeagent_eval.core.pricing import price_table
from codeagent_eval.core.pricing.price_checks import check_table
from codeagent_eval.core.text.cleaning import one_line, without_surrogates
from codeagent_eval.core.text.formatting import join_sentences, local_time
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.core.text.output_files import replace_file
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.llm.providers import is_loopback

if TYPE_CHECKING:
    import requests

LITELLM_TABLE = "https://raw.githubusercontent.com/BerriAI/litellm/main/model_prices_and_context_window.json"
MAX_BYTES = 32_000_000
"""A larger table is refused. litellm's takes about 5 MB."""
_SILENCE_SECONDS = 20
_MAX_SECONDS = 180
_CHUNK_BYTES = 16_384


class PriceStatus(Struct, frozen=True, rename="camel"):
    """Says which list prices are in use. Its JSON is what `prices` prints."""

    source: str | None = None
    updated_at: int | None = None
    models: int = 0
    skipped: int = 0

    def words(self) -> str:
        if self.updated_at is None:
            return tr("The list prices are those that came with this release.")
        updated = trn(
            "The price of {n} model was updated on {date} from {source}.",
            "The prices of {n} models were updated on {date} from {source}.",
            self.models,
            date=local_time(self.updated_at, "%Y-%m-%d"),
            source=one_line(self.source or ""),
        )
        skipped = trn("{n} row was invalid, and was skipped.", "{n} rows were invalid, and were skipped.", self.skipped)
        return join_sentences(updated, skipped if self.skipped else "")


def status(paths: AppPaths) -> PriceStatus:
    found = price_table.read_update(paths.price_update)
    return PriceStatus(found.source, found.updated_at, len(found.models)) if found else PriceStatus()


def update(paths: AppPaths, source: str | None, cancel: CancelToken) -> PriceStatus:
    """Replaces any earlier update with the table at an address or in a file. On an error, nothing changes.

    The next scan sees that the prices have changed, and works every stored cost out again.
    """
    source = (source or "").strip() or LITELLM_TABLE
    name, data = _download(source, cancel) if "://" in source else _read(source)
    if len(data) > MAX_BYTES:
        words = tr("{source} is larger than {n} MB, so it is not a price table.")
        raise InputError(words.format(source=name, n=MAX_BYTES // 1_000_000))
    checked = check_table(data, name)
    cancel.check()
    replaces = price_table.bundled_version() if source == LITELLM_TABLE else None
    fetched = price_table.PriceUpdate(name, now_ms(), checked.models, replaces)
    try:
        make_private_folder(paths.data)
        replace_file(paths.price_update, msgspec.json.encode(fetched), private=True)
    except OSError as error:
        raise _unwritable(paths, error) from None
    return PriceStatus(name, fetched.updated_at, len(checked.models), checked.skipped)


def reset(paths: AppPaths) -> PriceStatus:
    try:
        paths.price_update.unlink(missing_ok=True)
    except OSError as error:
        raise _unwritable(paths, error) from None
    return PriceStatus()


def _unwritable(paths: AppPaths, error: OSError) -> AppError:
    return AppError(tr("Cannot change {path}: {reason}.", path=paths.price_update, reason=error.strerror))


def _read(source: str) -> tuple[str, bytes]:
    path = absolute(source)
    name = without_surrogates(str(path))
    try:
        with path.open("rb") as file:
            return name, file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(tr("Cannot read the prices in {path}: {reason}.", path=name, reason=error.strerror)) from None


def _download(url: str, cancel: CancelToken) -> tuple[str, bytes]:
    """Returns the host, and the table. The rest of the address may hold a password, so it is never shown or kept."""
    try:
        parts = urlsplit(url)
        host = parts.netloc.rpartition("@")[2] if parts.scheme in ("http", "https") and parts.port != 0 else ""
    except ValueError:
        host = ""
    if not host:
        raise InputError(tr("Name a file, or an address that starts with https:// or http://."))
    outcome: Future[bytes] = Future()

    def run() -> None:
        try:
            outcome.set_result(_get(url, host, cancel))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()  # A blocked read must not hold up Cancel or Quit.
    return host, cancel.result(outcome)


def _get(url: str, host: str, cancel: CancelToken) -> bytes:
    import requests

    # This machine is reached directly, whatever proxy is set.
    proxies = {"no_proxy": urlsplit(url).hostname or ""} if is_loopback(host) else None
    try:
        with requests.get(url, timeout=_SILENCE_SECONDS, proxies=proxies, stream=True) as response:
            if response.status_code != requests.codes.ok:
                words = tr("{host} answered with status {status}. Check the address.")
                raise AppError(words.format(host=host, status=response.status_code))
            if url.lower().startswith("https:") and not response.url.lower().startswith("https:"):
                raise AppError(tr("{host} redirected to an address that is not secure.", host=host))
            return _body(response, cancel)
    except (OSError, ValueError) as error:
        words = tr("Could not fetch prices from {host} ({reason}). Check the address and the network.")
        raise AppError(words.format(host=host, reason=type(error).__name__)) from None


def _body(response: "requests.Response", cancel: CancelToken) -> bytes:
    """Reads the response, and stops just past the size limit, which counts the bytes after decompression."""
    body = bytearray()
    deadline = time.monotonic() + _MAX_SECONDS
    for chunk in response.iter_content(_CHUNK_BYTES):
        cancel.check()
        if time.monotonic() > deadline:
            raise TimeoutError
        body += chunk
        if len(body) > MAX_BYTES:
            break
    return bytes(body)
