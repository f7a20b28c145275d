"""Defines the built-in player that models are compared with."""

from codeagent_eval.lab.workflow import moves, plans, prompts
from codeagent_eval.lab.workflow.game import GameHistory
from codeagent_eval.lab.workflow.plans import PlanStep
from codeagent_eval.lab.workflow.problems import WorkflowProblem
from codeagent_eval.lab.workflow.samples import required_of
from codeagent_eval.lab.workflow.toolbox import WorkflowToolbox


class BaselinePlayer:
    """Follows the plan exactly, and retries each step until it works.

    Given no plan, it spends a turn searching for the task's steps, and takes the first result of each search.
    """

    def __init__(self, toolbox: WorkflowToolbox, problem: WorkflowProblem) -> None:
        self._toolbox = toolbox
        self._problem = problem
        self._queries = [] if problem.plan else [goal.replace("<", " ") for goal in prompts.goals(toolbox, problem)]
        first_results = dict.fromkeys(name for query in self._queries for name in toolbox.index.search(query)[:1])
        self._plan = problem.plan or list(map(self._step, first_results))

    def reply(self, history: GameHistory) -> str | None:
        """Returns the next reply, or `None` when the player has nothing more to say."""
        if self._queries and not history.turns:
            return "\n".join(moves.tagged(moves.SEARCH, query) for query in self._queries)
        done = len(history.successes)
        if done < len(self._plan):
            step = self._plan[done]
            return moves.tagged(moves.CALL, moves.written_call(step.tool, step.arguments))
        return None if history.has_announced else "TASK_COMPLETED"

    def chance(self, turns: int) -> float:
        """Returns this player's exact chance of full success."""
        problem = self._problem
        left = turns - bool(self._queries)
        return plans.chance_of_following(self._toolbox, problem.task, self._plan, problem.setting.reliability, left)

    def _step(self, name: str) -> PlanStep:
        task = self._problem.task
        needed = required_of(self._toolbox.tools[name].parameters)
        arguments = task.arguments.get(name) or {key: value for key, value in task.inputs.items() if key in needed}
        return PlanStep(tool=name, arguments=arguments)
