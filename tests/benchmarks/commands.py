"""Every command that works on sessions. Run with `python3 packaging/dev.py bench commands`; see docs/performance.md."""

import argparse
import json
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.measuring import report
from tests.benchmarks.overview import write_logs
from tests.support.environment import scratch_environment

APP = [sys.executable, "-m", "codeagent_eval"]
JUDGE = "--model openai/gpt-4.1 --api-base http://127.0.0.1:9/v1 --dry-run"
COMMANDS = f"""\
--help
sessions
sessions --json
sessions --needs-attention
sessions --search page
sessions --file page1.md
usage
usage --by project
overview
lessons
dates list
metrics
doctor
copies
prices
analyze {{a}}
requests {{a}}
changes {{a}}
trace {{a}}
diff {{a}} {{b}}
evaluate {{a}}
history {{a}}
export {{a}} --format atif
export {{a}} --format transcript-html
evaluate {{a}} {JUDGE}
bulk --limit 20 {JUDGE}
mark {{a}} failed
review {{a}}
correct {{a}} 1 --verdict accepted
lab draft {{a}}
compare --task Pages --session {{a}} --session {{b}} {JUDGE}
mark {{b}} worked
validate --marks
lab check starter
lab case starter --replay --new
lab case starter {JUDGE}
lab runs
lab show
lab export --format json
lab workflow --baseline --new
lab workflow-stats
lab workflow-tools
"""


def timed(arguments, environment):
    """Returns the wall and processor seconds. A command may decline, as `lab draft` does for a chat."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    ran = subprocess.run([*APP, *arguments], env=environment, capture_output=True, text=True, check=False)
    wall, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    if ran.returncode:
        print(f"  exit {ran.returncode}: {ran.stderr.strip()[-150:]}")
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def environment_for(logs, home):
    return scratch_environment(home) | {"CLAUDE_CONFIG_DIR": str(logs)}


def measure(name, logs, home, options):
    environment = environment_for(logs, home)
    for settling in ("sessions", "copies", "sessions", "sessions --search page", "lessons"):
        timed(settling.split(), environment)
    listed = json.loads(subprocess.check_output([*APP, "sessions", "--json"], env=environment))
    first, second = sorted(listed, key=lambda session: session["toolCalls"])[:-3:-1]
    print(f"{name}: {len(listed):,} sessions, the longest with {first['toolCalls']:,} calls")
    for command in COMMANDS.splitlines():
        if not options.only or command.split()[0] in options.only:
            arguments = shlex.split(command.format(a=first["id"], b=second["id"]))
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as empty:  # `copies` may still be at work.
                wall, processor = timed(arguments, environment_for(logs, Path(empty)) if options.cold else environment)
            shown = command.replace(JUDGE, "--dry-run").format(a="A", b="B")
            report(f"  {shown} (s; {processor:.2f} of processor time)", [wall])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="the commands to time; all by default")
    parser.add_argument("--logs", type=Path, help="a folder of Claude Code's logs to use, with `projects` in it")
    parser.add_argument("--home", type=Path, help="a folder in which to keep their library between runs")
    parser.add_argument("--cold", action="store_true", help="give each command an empty library")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if options.logs:
            measure("Your logs", options.logs, options.home or scratch / "home", options)
            return
        for count in (5, 25_000):
            write_logs(scratch / str(count) / "projects", count)
            measure("Generated", scratch / str(count), scratch / f"home-{count}", options)


if __name__ == "__main__":
    main()
