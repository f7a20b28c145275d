"""Finds the instructions that a person keeps having to give, in English, Chinese and Japanese."""

from codeagent_eval.lessons.instructions.grouping import mine
from codeagent_eval.lessons.instructions.prompts import observe
from codeagent_eval.lessons.miner import Miner

MINER = Miner(observe, mine)
