"""Loads the documents of one run: its segments in order, and the sub-agents that they embed or refer to."""

import re
from collections import Counter
from pathlib import Path

from msgspec import Struct

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.text.i18n import mark, mark_plural
from codeagent_eval.core.text.phrases import Words, phrase, words_of
from codeagent_eval.sources import jsonl
from codeagent_eval.sources.atif import files
from codeagent_eval.sources.atif.identity import fingerprint
from codeagent_eval.sources.atif.records import DOCUMENT, RECORD, Document, Record
from codeagent_eval.sources.reader import SourceEntry
from codeagent_eval.sources.values import text

MAX_DEPTH = 20
_LATEST_VERSION = "ATIF-v1.8"
_KNOWN_VERSION = re.compile(r"ATIF-v1(?:\.[0-8](?:\.\d+)?)?|")  # An embedded trajectory may state none.
_KNOWN_SOURCES = ("system", "user", "agent")


class Segment(Struct):
    """Holds one document with its decoded steps. A long run continues over several."""

    document: Document
    records: list[Record]
    path: Path
    key: str
    """This is the prefix of its requests' keys."""


class SubagentTrajectory(Struct):
    """Holds the segments of a sub-agent, at any depth."""

    id: str
    segments: list[Segment]
    parent_call_id: str | None = None
    is_summariser: bool = False
    """It is true if the sub-agent only wrote the summary for a compaction."""


class TrajectoryRun:
    """Loads a main file and every file that it continues in or refers to, each once and only within its folder."""

    def __init__(self, entry: SourceEntry) -> None:
        """Raises `InputError` or `OSError` if the main file is unreadable. Any other file costs only a warning."""
        main = Path(entry.path)
        self._folder = main.parent.resolve()
        self._companions = [self._folder / Path(companion).name for companion in entry.companions]
        self._keys: Counter[str] = Counter()
        self.opened = {main.resolve()}
        self.subagents: list[SubagentTrajectory] = []
        self.warnings: list[Words] = []
        first = self._segment(_document(main), self._folder / main.name, "")
        self.segments = self._continued(first)
        for path in self._companions:  # a run that is cut short never links its last files
            if files.segment_number(path.name) is not None and (segment := self._open(first, path.name)):
                self.segments += self._continued(segment)
        self._add_subagents(self.segments, 1)
        for path in self._companions:
            if files.segment_number(path.name) is None and (segment := self._open(first, path.name)):
                self._add(SubagentTrajectory(path.stem, [segment], is_summariser=".summarization-" in path.name), 1)

    def _continued(self, first: Segment) -> list[Segment]:
        segments = [first]
        while (name := segments[-1].document.continued_trajectory_ref) and (more := self._open(segments[-1], name)):
            segments.append(more)
        return segments

    def _add(self, subagent: SubagentTrajectory, depth: int) -> None:
        if depth > MAX_DEPTH:
            self.warnings.append(phrase(mark("Skipped a sub-agent that is over {n} levels deep."), n=MAX_DEPTH))
            return
        subagent.segments = self._continued(subagent.segments[0])
        self.subagents.append(subagent)
        self._add_subagents(subagent.segments, depth + 1)

    def _add_subagents(self, segments: list[Segment], depth: int) -> None:
        for segment in segments:
            embedded = self._embedded(segment)
            by_id = {subagent.id: subagent for subagent in embedded}
            for record in segment.records:
                if not record.is_copied_context:
                    self._follow_references(segment, record, by_id, depth)
            for subagent in embedded:
                self._add(subagent, depth)

    def _follow_references(
        self, segment: Segment, record: Record, embedded: dict[str, SubagentTrajectory], depth: int
    ) -> None:
        """Links each sub-agent that a step's results refer to with its call, and loads it if it has its own file."""
        for result in record.results:
            call_id = text(result.source_call_id) or None
            for reference in result.subagent_trajectory_ref or ():
                path = reference.trajectory_path
                if subagent := embedded.get(reference.trajectory_id or ""):
                    subagent.parent_call_id = subagent.parent_call_id or call_id
                    subagent.is_summariser = record.is_compaction
                    if path and (copy := files.inside(self._folder, segment.path, path)):
                        self.opened.add(copy)
                elif path and (found := self._open(segment, path, is_optional=record.is_compaction)):
                    name = text(found.document.trajectory_id) or found.path.stem
                    self._add(SubagentTrajectory(name, [found], call_id, record.is_compaction), depth)

    def _embedded(self, parent: Segment) -> list[SubagentTrajectory]:
        subagents = []
        for number, raw in enumerate(parent.document.subagent_trajectories or (), 1):
            try:
                segment = self._segment(jsonl.decode(bytes(raw), DOCUMENT), parent.path, parent.key)
            except ValueError:
                message = phrase(
                    mark("Skipped sub-agent {n} of {name}: it is not a valid trajectory."),
                    n=number,
                    name=parent.path.name,
                )
                self.warnings.append(message)
            else:
                subagents.append(
                    SubagentTrajectory(text(segment.document.trajectory_id) or f"subagent-{number}", [segment])
                )
        return subagents

    def _open(self, referrer: Segment, reference: str, *, is_optional: bool = False) -> Segment | None:
        path = files.inside(self._folder, referrer.path, reference)
        if path is None:
            self.warnings.append(
                phrase(mark("Skipped {path}: it is not a trajectory in the session's folder."), path=reference)
            )
            return None
        if path in self.opened:
            return None
        self.opened.add(path)
        try:
            if path.is_file():
                # A file that may also be listed alone gets the same keys either way, so that it counts once.
                return self._segment(_document(path), path, referrer.key if path in self._companions else "")
            if not is_optional:
                self.warnings.append(
                    phrase(mark("Skipped {path}: the session refers to it, but it is missing."), path=path)
                )
        except InputError as error:
            self.warnings.append(words_of(error))
        except OSError as error:
            self.warnings.append(phrase(mark("Skipped {path}: {reason}."), path=path, reason=error.strerror))
        return None

    def _segment(self, document: Document, path: Path, owner: str) -> Segment:
        records = []
        skipped = []
        for number, raw in enumerate(document.steps, 1):
            try:
                record = jsonl.decode(bytes(raw), RECORD)
                jsonl.check_nesting([[record.message], *(call.arguments for call in record.tool_calls or ())])
                records.append(record)
            except ValueError:
                skipped.append(number)
        document.steps = []  # they hold on to the whole file
        if skipped:
            self.warnings.append(
                phrase(
                    mark_plural(
                        "Skipped step {first} of {name}: it is not valid, or is over {depth} levels deep.",
                        "Skipped {n} steps of {name}, starting with step {first}: they are not valid, "
                        "or are over {depth} levels deep.",
                    ),
                    n=len(skipped),
                    first=skipped[0],
                    name=path.name,
                    depth=jsonl.MAX_NESTING,
                )
            )
        self.warnings += _unknown_parts(document, records, path)
        key = fingerprint(document, records) + owner[-20:]
        self._keys[key] += 1
        return Segment(document, records, path, key if self._keys[key] == 1 else f"{self._keys[key]}.{key}")


def _unknown_parts(document: Document, records: list[Record], path: Path) -> list[Words]:
    """Returns warnings about a version, and kinds of step, that this reader does not know."""
    damage = jsonl.Damage(path)
    if not _KNOWN_VERSION.fullmatch(document.schema_version):
        damage.newer_version(document.schema_version, _LATEST_VERSION)
    for record in records:
        if record.source not in _KNOWN_SOURCES:
            damage.unknown(record.source)
    return damage.warnings()


def _document(path: Path) -> Document:
    document = jsonl.read_document(path, DOCUMENT)
    if not document.schema_version.startswith("ATIF-"):
        raise InputError(phrase(mark("{path} is not an ATIF trajectory. Choose another file."), path=path))
    return document
