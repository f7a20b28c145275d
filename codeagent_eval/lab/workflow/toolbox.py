"""Works out what a registry's tools depend on, accept and return."""

from functools import cached_property, lru_cache
from graphlib import TopologicalSorter

import msgspec

from codeagent_eval.lab.workflow.samples import VARIANTS, properties_of, sample
from codeagent_eval.lab.workflow.schemas import SchemaValidator
from codeagent_eval.lab.workflow.search import ToolIndex
from codeagent_eval.lab.workflow.tools import Json, Registry, WorkflowTool

_CACHE_SIZE = 4096
_LONGEST_ARGUMENTS = 2000


class WorkflowToolbox:
    """Wraps a `Registry` with cached search, validation and sample values. All tests of a run share one."""

    def __init__(self, registry: Registry) -> None:
        self.registry = registry
        self.tools = {tool.name: tool for tool in registry.tools}
        self._checker = lru_cache(None)(lambda name: SchemaValidator(self.tools[name].parameters))
        self._schema_error = lru_cache(_CACHE_SIZE)(
            lambda name, written: self._checker(name).validation_error(msgspec.json.decode(written))
        )
        self._samples: dict[tuple[str, int], Json | None] = {}

    @cached_property
    def index(self) -> ToolIndex:
        return ToolIndex(self.registry.tools)

    @cached_property
    def ancestors(self) -> dict[str, frozenset[str]]:
        """Returns the direct and indirect dependencies of each tool. Raises `CycleError`."""
        ancestors: dict[str, frozenset[str]] = {}
        for name in TopologicalSorter({tool.name: tool.dependencies for tool in self.registry.tools}).static_order():
            needs = self.tools[name].dependencies
            ancestors[name] = frozenset(needs).union(*(ancestors[dependency] for dependency in needs))
        return ancestors

    def named(self, written: str) -> WorkflowTool | None:
        """Finds a tool by its exact name, then in any letter case, then by a part that matches only one tool."""
        if written in self.tools:
            return self.tools[written]
        wanted = written.casefold()
        names = {name: name.casefold() for name in self.tools}
        matches = [name for name, folded in names.items() if folded == wanted]
        if not matches:
            matches = [name for name, folded in names.items() if wanted in folded or wanted.endswith(f".{folded}")]
        return self.tools[matches[0]] if len(matches) == 1 else None

    def validation_error(self, name: str, arguments: Json, given: Json | None = None) -> str:
        """Returns why the tool refuses these arguments, or an empty string.

        `given` holds the values that the task sets.
        """
        if error := self._schema_error(name, msgspec.json.encode(arguments)):
            return error
        wrong = [key for key, value in (given or {}).items() if arguments.get(key) != value]
        return "; ".join(f"{key}: this is not the value in the task's inputs" for key in wrong)

    def arguments(self, name: str, variant: int) -> Json | None:
        """Returns sample values for a tool's required parameters, or `None` if no valid ones can be generated."""
        if (name, variant) not in self._samples:
            samples = (sample(self.tools[name].parameters, variant + n) for n in range(VARIANTS))
            short = (
                arguments
                for arguments in samples
                if isinstance(arguments, dict) and len(str(arguments)) <= _LONGEST_ARGUMENTS
            )
            valid = (arguments for arguments in short if not self.validation_error(name, arguments))
            self._samples[name, variant] = next(valid, None)
        return self._samples[name, variant]

    def result(self, name: str, variant: int) -> Json:
        """Returns sample output for a successful call of the tool."""
        fields = properties_of(self.tools[name].returns)
        return {key: sample(field, variant, key) for key, field in fields.items()}
