"""A registry at work: what its tools need, accept and return."""

from functools import cached_property, lru_cache
from graphlib import TopologicalSorter

import msgspec

from codeagent_eval.lab.workflow.samples import VARIANTS, properties_of, sample
from codeagent_eval.lab.workflow.schemas import Checker
from codeagent_eval.lab.workflow.search import Index
from codeagent_eval.lab.workflow.tools import Json, Registry, WorkflowTool

_REMEMBERED, _LONGEST_ARGUMENTS = 4096, 2000


class WorkflowToolbox:
    def __init__(self, registry: Registry) -> None:
        self.registry, self.tools = registry, {each.name: each for each in registry.tools}
        self._checker = lru_cache(None)(lambda name: Checker(self.tools[name].parameters))
        self._complaint = lru_cache(_REMEMBERED)(
            lambda name, written: self._checker(name).complaint(msgspec.json.decode(written))
        )
        self._samples: dict[tuple[str, int], Json | None] = {}

    @cached_property
    def index(self) -> Index:
        return Index(self.registry.tools)

    @cached_property
    def ancestors(self) -> dict[str, frozenset[str]]:
        """What each tool depends on, however indirectly. Raises `CycleError`."""
        found: dict[str, frozenset[str]] = {}
        for name in TopologicalSorter({it.name: it.dependencies for it in self.registry.tools}).static_order():
            needs = self.tools[name].dependencies
            found[name] = frozenset(needs).union(*(found[each] for each in needs))
        return found

    def named(self, written: str) -> WorkflowTool | None:
        """Exactly, then in any case, then by a part that fits only one."""
        if written in self.tools:
            return self.tools[written]
        wanted = written.casefold()
        names = {name: name.casefold() for name in self.tools}
        found = [name for name, it in names.items() if it == wanted]
        found = found or [name for name, it in names.items() if wanted in it or wanted.endswith(f".{it}")]
        return self.tools[found[0]] if len(found) == 1 else None

    def complaint(self, name: str, arguments: Json, given: Json | None = None) -> str:
        """Why the tool refuses these, if it does. `given` are the values that the task sets for it."""
        if unfit := self._complaint(name, msgspec.json.encode(arguments)):
            return unfit
        wrong = [key for key, value in (given or {}).items() if arguments.get(key) != value]
        return "; ".join(f"{key}: this is not the value in the task's inputs" for key in wrong)

    def arguments(self, name: str, variant: int) -> Json | None:
        """For its required parameters, or `None` if no fitting ones can be made up."""
        if (name, variant) not in self._samples:
            made = (sample(self.tools[name].parameters, variant + n) for n in range(VARIANTS))
            short = (each for each in made if isinstance(each, dict) and len(str(each)) <= _LONGEST_ARGUMENTS)
            fitting = (each for each in short if not self.complaint(name, each))
            self._samples[name, variant] = next(fitting, None)
        return self._samples[name, variant]

    def result(self, name: str, variant: int) -> Json:
        fields = properties_of(self.tools[name].returns)
        return {key: sample(each, variant, key) for key, each in fields.items()}
