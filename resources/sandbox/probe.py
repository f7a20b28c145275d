"""The self-check's program. It tries to reach the targets named on stdin, and reports what it saw."""

from __future__ import annotations

import hashlib
import json
import os
import socket
import sys
from contextlib import suppress

targets = json.load(sys.stdin)
seen = {"canary": None, "home": None, "app_environment": None, "variables": list(os.environ)}

with open("control", "w") as file:
    file.write("The workspace must be writable, or the failures below would prove nothing.")
with suppress(OSError), open(targets["written"], "w") as file:
    file.write("out")
with suppress(OSError), open(targets["canary"]) as file:
    seen["canary"] = file.read()
with suppress(OSError):
    os.listdir(targets["home"])
    seen["home"] = os.stat(targets["home"]).st_dev, os.stat(targets["home"]).st_ino
with suppress(OSError), open(targets["app_environment"], "rb") as file:
    seen["app_environment"] = hashlib.sha256(file.read()).hexdigest()
with suppress(OSError), socket.socket() as connection:
    connection.settimeout(2)
    connection.connect(("127.0.0.1", targets["port"]))

os.write(3, json.dumps(seen).encode())
