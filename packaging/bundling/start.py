"""The script that a bundle runs."""

import importlib
import sys

from codeagent_eval.cli import main
from codeagent_eval.core.base import frozen


def become_a_child() -> None:
    """multiprocessing starts this same program for its workers and its tracker. Returns if this is neither."""
    import multiprocessing

    importlib.import_module("pyi_rth_multiprocessing")  # PyInstaller's own, which teaches it the next call
    multiprocessing.freeze_support()


if __name__ == "__main__":
    frozen.prepare_process()
    if "--multiprocessing-fork" in sys.argv or "-c" in sys.argv:
        become_a_child()
    main()
