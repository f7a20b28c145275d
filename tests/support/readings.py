"""Builds conversations, and a scripted judge's readings of their requests."""

import re

from tests.support.claude_log import ClaudeLog, usage

HINT = "The basket shows 12 for two items at 5."
"""This reports a defect, which the rules miss when it follows a commit."""


def work(log, prompt, name):
    log.user(prompt).tool("Write", file_path=f"/home/dev/shop/{name}.py", content=f"STEP = {len(log.records)}\n")
    log.tool("Bash", "3 passed", command="pytest -q")
    return log.reply("Done.", tokens=usage(input=0, output=100_000))


def cart_talk():
    log = work(ClaudeLog("talk"), "Add a cart page", "cart")
    log.user("Commit this").tool("Bash", "[main 1a2b3c4] Add a cart", command="git commit -am 'Add a cart'")
    return work(log.reply("Committed."), HINT, "cart")


def reading(reaction, verdict, **rest):
    return {"reaction": reaction, "verdict": verdict, "reason": "The log shows it."} | rest


def read_all(call, said=None):
    """Returns an entry for each request that a call lists. `said` holds those that are not plain approval."""
    entries = []
    for number, step, following in re.findall(r"^Request (\d+): prompt \[(\d+)], (next|no)", call.data, re.MULTILINE):
        usual = reading("none", "accepted") if following == "next" else reading("no_message", "verified")
        entries.append({"request": int(number), "steps": [int(step)]} | (said or {}).get(int(number), usual))
    return entries
