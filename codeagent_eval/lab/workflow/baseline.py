"""The baseline player: it does as the plan says, and tries each step until it works."""

from codeagent_eval.lab.workflow import moves, plans, prompts
from codeagent_eval.lab.workflow.game import GameHistory
from codeagent_eval.lab.workflow.plans import PlanStep
from codeagent_eval.lab.workflow.problems import WorkflowProblem
from codeagent_eval.lab.workflow.samples import required_of
from codeagent_eval.lab.workflow.toolbox import WorkflowToolbox


class BaselinePlayer:
    """Given no plan, it spends a turn searching for the task's steps, and takes each first result."""

    def __init__(self, toolbox: WorkflowToolbox, problem: WorkflowProblem) -> None:
        self._toolbox, self._problem = toolbox, problem
        self._queries = [] if problem.plan else [each.replace("<", " ") for each in prompts.goals(toolbox, problem)]
        firsts = dict.fromkeys(name for each in self._queries for name in toolbox.index.search(each)[:1])
        self._plan = problem.plan or list(map(self._step, firsts))

    def reply(self, history: GameHistory) -> str | None:
        """`None` when it has nothing more to say."""
        if self._queries and not history.turns:
            return "\n".join(moves.tagged(moves.SEARCH, each) for each in self._queries)
        for step in self._plan[len(history.successes) :][:1]:
            return moves.tagged(moves.CALL, moves.written_call(step.tool, step.arguments))
        return None if history.has_announced else "TASK_COMPLETED"

    def chance(self, turns: int) -> float:
        """Of a full success, exactly."""
        problem, left = self._problem, turns - bool(self._queries)
        return plans.chance_of_obeying(self._toolbox, problem.task, self._plan, problem.setting.reliability, left)

    def _step(self, name: str) -> PlanStep:
        task, needed = self._problem.task, required_of(self._toolbox.tools[name].parameters)
        arguments = task.arguments.get(name) or {key: value for key, value in task.inputs.items() if key in needed}
        return PlanStep(tool=name, arguments=arguments)
