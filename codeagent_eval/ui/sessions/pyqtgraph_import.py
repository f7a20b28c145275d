"""Imports pyqtgraph in the background, for the history's trend and the trace's plots."""

import gc
import importlib

from codeagent_eval.jobs.cancel import CancelToken


def import_pyqtgraph(_: CancelToken) -> None:
    """Imports pyqtgraph. Run it in a worker: it takes most of a second, which would freeze the window."""
    importlib.import_module("pyqtgraph")
    gc.freeze()  # or each garbage collection would go through its objects
