"""Finds the commands that fail for the same reason in several sessions, and what then worked."""

from codeagent_eval.lessons.commands.drafting import mine
from codeagent_eval.lessons.commands.observing import observe
from codeagent_eval.lessons.miner import Miner

MINER = Miner(observe, mine)
