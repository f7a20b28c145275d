"""The size and first paint of the .deb that `dev.py bundle` built. Run with `dev.py bench bundle`.

Nothing can be patched into a frozen app, so both windows are watched from outside, through the X server.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from Xlib import X
from Xlib.display import Display

from tests.benchmarks.measuring import report
from tests.benchmarks.window import PAINT_RUNS, write_sessions
from tests.support.environment import scratch_environment
from tests.support.installed import built_package

EMPTY_WINDOW = """
from PySide6.QtWidgets import QApplication, QMainWindow
application = QApplication([])
window = QMainWindow()
window.show()
application.exec()
"""


def freeze_empty_window(folder):
    (folder / "empty.py").write_text(EMPTY_WINDOW)
    subprocess.run([sys.executable, "-m", "PyInstaller", "empty.py"], cwd=folder, capture_output=True, check=True)
    return folder / "dist" / "empty" / "empty"


def first_paint(program, environment):
    """Until it is painted, a window shows the bare screen's black."""
    display = Display()
    display.screen().root.change_attributes(event_mask=X.SubstructureNotifyMask)
    display.sync()
    started = time.perf_counter()
    with subprocess.Popen([program], env=environment) as process:
        try:
            window = None
            while not (window and any(window.get_image(50, 50, 1, 1, X.ZPixmap, 0xFFFFFF).data)):
                assert process.poll() is None, f"{program} ended without a window"
                time.sleep(0.001)
                if display.pending_events() and (event := display.next_event()).type == X.MapNotify:
                    window = event.window
            return (time.perf_counter() - started) * 1000
        finally:
            process.terminate()
            display.close()


def main():
    package = built_package()
    keep_screen = Display()  # the server resets itself whenever its last client leaves
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        subprocess.run(["dpkg-deb", "--extract", package, folder / "root"], check=True)
        on_disk = int(subprocess.check_output(["du", "--summarize", "--block-size=1", folder / "root"]).split()[0])
        programs = freeze_empty_window(folder), folder / "root" / "opt" / "codeagent-eval" / "codeagent-eval"
        environment = scratch_environment(folder / "home", keep=("DISPLAY", "XAUTHORITY"))
        write_sessions(folder / "home" / ".claude" / "projects")
        pairs = [[first_paint(each, environment) for each in programs] for _ in range(PAINT_RUNS)]
    keep_screen.close()
    report("the .deb (MB)", [package.stat().st_size / 1e6])
    met = [report("installed, on disk (MB)", [on_disk / 1e6], 400)]
    report("first paint, empty frozen Qt window (ms)", [empty for empty, _ in pairs])
    report("first paint, the frozen app (ms)", [ours for _, ours in pairs])
    met.append(report("first paint, ratio", [ours / empty for empty, ours in pairs], 2.5))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
