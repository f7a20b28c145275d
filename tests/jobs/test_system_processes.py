import os
import subprocess
import sys

from codeagent_eval.jobs.system_processes import has_ended, lower_priority
from tests.support.platforms import IS_WINDOWS

if IS_WINDOWS:
    IS_LOWERED = "import ctypes; print(ctypes.windll.kernel32.GetPriorityClass(ctypes.c_void_p(-1)) == 0x4000)"
else:
    IS_LOWERED = "import os; print(os.nice(0) >= 10)"


def test_a_child_is_slowed_and_then_seen_to_have_ended():
    # In a virtual environment on Windows, `sys.executable` only starts another process.
    command = [sys._base_executable, "-S", "-c", f"input(); {IS_LOWERED}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
        lower_priority(child.pid)
        assert not has_ended(child.pid)
        assert child.communicate("\n")[0] == "True\n"
    assert (has_ended(child.pid), has_ended(os.getpid())) == (True, False)
