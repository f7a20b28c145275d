"""Works around a crash in PySide6 when a worker thread imports a module that defines Qt classes.

Before Python 3.12, PySide6 keeps its classes in a hash table (`SOTP_extender`), which the interface thread reads
without the GIL. If a new class makes the table grow at that moment, the reader finds nothing and crashes.
"""

import sys
from functools import cache

from PySide6.QtCore import QPoint

_SPARE_CLASSES = 2400  # The whole app, with pyqtgraph, has about 1,100.


@cache
def grow_class_table() -> None:
    """Grows the table so far that it need not grow again. Call it on the interface thread."""
    if sys.version_info < (3, 12):
        # The list keeps them all alive at once. The table does not shrink when they are freed.
        _ = [type("Spare", (QPoint,), {}) for _ in range(_SPARE_CLASSES)]
