"""Defines the benchmark's axes and outcomes. Their values are stored, and are a public contract."""

from msgspec import Struct

from codeagent_eval.core.text.i18n import mark
from codeagent_eval.lab.terms import LabelledEnum


class TaskType(LabelledEnum):
    SIMPLE = "simple_task", mark("Simple task")
    BASIC = "basic_task", mark("Basic task")
    DATA_PIPELINE = "data_pipeline", mark("Data pipeline")
    API_INTEGRATION = "api_integration", mark("API integration")
    MULTI_STAGE = "multi_stage_pipeline", mark("Multi-stage pipeline")


class Difficulty(LabelledEnum):
    """Says how obscurely a task is worded. It changes nothing else about the task."""

    VERY_EASY = "very_easy", mark("Very easy")
    EASY = "easy", mark("Easy")
    MEDIUM = "medium", mark("Medium")
    HARD = "hard", mark("Hard")
    VERY_HARD = "very_hard", mark("Very hard")


class PromptType(LabelledEnum):
    """Says what the model is given beside the task."""

    BASELINE = "baseline", mark("No plan")
    COT = "cot", mark("Reasoning first")
    OPTIMAL = "optimal", mark("Optimal plan")
    FLAWED = "flawed", mark("Flawed plan")


class Flaw(LabelledEnum):
    """Names a way in which the optimal plan is damaged."""

    SEQUENCE_DISORDER = "sequence_disorder", mark("Sequence disorder")
    TOOL_MISUSE = "tool_misuse", mark("Tool misuse")
    PARAMETER_ERROR = "parameter_error", mark("Parameter error")
    MISSING_STEP = "missing_step", mark("Missing step")
    REDUNDANT_OPERATIONS = "redundant_operations", mark("Redundant operations")
    LOGICAL_INCONSISTENCY = "logical_inconsistency", mark("Logical inconsistency")
    SEMANTIC_DRIFT = "semantic_drift", mark("Semantic drift")


class FlawSeverity(LabelledEnum):
    LIGHT = "light", mark("Light")
    MEDIUM = "medium", mark("Medium")
    SEVERE = "severe", mark("Severe")


class SuccessLevel(LabelledEnum):
    FULL = "full_success", mark("Full success")
    PARTIAL = "partial_success", mark("Partial success")
    FAILURE = "failure", mark("Failure")


class WorkflowErrorClass(LabelledEnum):
    """Names the reason why a test was not a full success."""

    FORMAT = "tool_call_format_errors", mark("Call format")
    SELECTION = "tool_selection_errors", mark("Tool selection")
    PARAMETERS = "parameter_config_errors", mark("Parameters")
    SEQUENCE = "sequence_order_errors", mark("Sequence order")
    DEPENDENCY = "dependency_errors", mark("Dependency")
    TIMEOUT = "timeout_errors", mark("Timeout or outage")
    MAX_TURNS = "max_turns_errors", mark("Out of turns")


class WorkflowSetting(Struct, frozen=True, kw_only=True, rename="camel", gc=False):
    """Identifies one test. The same setting, tools and turn limit always give the same test."""

    seed: int
    task_type: TaskType
    index: int
    """This is the task's number among those of its type, starting at 1."""
    prompt: PromptType
    flaw: Flaw | None = None
    severity: FlawSeverity | None = None
    difficulty: Difficulty
    reliability: float

    @property
    def task(self) -> tuple[int, TaskType, int]:
        """Returns the task's key. Tests with the same key share their tools, inputs and random draws."""
        return self.seed, self.task_type, self.index

    @property
    def guidance(self) -> PromptType | Flaw:
        """Returns the plan's flaw if it has one, and otherwise the prompt type."""
        return self.flaw or self.prompt


GUIDANCES: list[PromptType | Flaw] = [PromptType.BASELINE, PromptType.COT, PromptType.OPTIMAL, *Flaw]
