"""Loads the documents of one run: its segments in order, and the sub-agents that they embed or refer to."""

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


class Segment(Struct):
    document: Document
    records: list[Record]
    path: Path
    key: str
    """Starts the keys of its requests."""


class Helper(Struct):
    """A sub-agent, at any depth."""

    id: str
    segments: list[Segment]
    parent_call_id: str | None = None
    summarises: bool = False
    """It only wrote the summary for a compaction."""


class TrajectoryRun:
    def __init__(self, entry: SourceEntry) -> None:
        """Raises `InputError` or `OSError` if the main file is unreadable. Any other file costs only a warning."""
        main = Path(entry.path)
        self._folder = main.parent.resolve()
        self._companions = [self._folder / Path(each).name for each in entry.companions]
        self._keys: Counter[str] = Counter()
        self.opened = {main.resolve()}
        self.helpers: list[Helper] = []
        self.warnings: list[Words] = []
        first = self._segment(_document(main), self._folder / main.name, "")
        self.segments = self._continued(first)
        for path in self._companions:  # a run that is cut short never links its last files
            if files.segment_number(path.name) is not None and (segment := self._open(first, path.name)):
                self.segments += self._continued(segment)
        self._add_helpers(self.segments, 1)
        for path in self._companions:
            if files.segment_number(path.name) is None and (segment := self._open(first, path.name)):
                self._add(Helper(path.stem, [segment], summarises=".summarization-" in path.name), 1)

    def _continued(self, first: Segment) -> list[Segment]:
        segments = [first]
        while (name := segments[-1].document.continued_trajectory_ref) and (more := self._open(segments[-1], name)):
            segments.append(more)
        return segments

    def _add(self, helper: Helper, depth: int) -> None:
        if depth > MAX_DEPTH:
            self.warnings.append(phrase(mark("Skipped a sub-agent that is over {n} levels deep."), n=MAX_DEPTH))
            return
        helper.segments = self._continued(helper.segments[0])
        self.helpers.append(helper)
        self._add_helpers(helper.segments, depth + 1)

    def _add_helpers(self, segments: list[Segment], depth: int) -> None:
        for segment in segments:
            embedded = self._embedded(segment)
            by_id = {helper.id: helper for helper in embedded}
            for record in (record for record in segment.records if not record.is_copied_context):
                for result in record.results:
                    call_id = text(result.source_call_id) or None
                    for reference in result.subagent_trajectory_ref or ():
                        path, summarises = reference.trajectory_path, record.is_compaction
                        if helper := by_id.get(reference.trajectory_id or ""):
                            helper.parent_call_id, helper.summarises = helper.parent_call_id or call_id, summarises
                            if path and (copy := files.inside(self._folder, segment.path, path)):
                                self.opened.add(copy)
                        elif path and (found := self._open(segment, path, is_optional=summarises)):
                            name = text(found.document.trajectory_id) or found.path.stem
                            self._add(Helper(name, [found], call_id, summarises), depth)
            for helper in embedded:
                self._add(helper, depth)

    def _embedded(self, parent: Segment) -> list[Helper]:
        helpers = []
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
                helpers.append(Helper(text(segment.document.trajectory_id) or f"subagent-{number}", [segment]))
        return helpers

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
        records, skipped = [], []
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
        key = fingerprint(document, records) + owner[-20:]
        self._keys[key] += 1
        return Segment(document, records, path, key if self._keys[key] == 1 else f"{self._keys[key]}.{key}")


def _document(path: Path) -> Document:
    document = jsonl.read_document(path, DOCUMENT)
    if not document.schema_version.startswith("ATIF-"):
        raise InputError(phrase(mark("{path} is not an ATIF trajectory. Choose another file."), path=path))
    return document
