"""Given to `python -c`. Loads the supervisor's modules from the first line of stdin, so that none need be on disk.

All files in this folder run inside the sandbox, on Python 3.8 or later, with the standard library alone.
"""

import sys

del sys.path[0]


def boot() -> None:
    import json

    greeting = json.loads(sys.stdin.buffer.readline())
    module = sys.modules["_sandbox"] = type(sys)("_sandbox")
    for name, source in greeting.pop("modules").items():
        module = sys.modules[f"_sandbox.{name}"] = type(sys)(f"_sandbox.{name}")
        module.__package__ = "_sandbox"
        exec(compile(source, f"<sandbox {name}>", "exec"), vars(module))
    module.serve(**greeting)


boot()
