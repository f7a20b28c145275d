"""Keeps account of the entries that a digest shows and of the room that is left, and writes the digest's text."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from codeagent_eval.grading.digest.entries import CallEntry, DigestEntry
from codeagent_eval.grading.digest.net_change import FileEntry
from codeagent_eval.grading.digest.request_entries import RequestEntries
from codeagent_eval.grading.digest.source import DigestSource

_STEPS = "STEPS"
_FILES = "NET CODE CHANGE"
_SHIPPED = "SHIPPED"
_REQUESTS_LEFT_OUT = "[… requests {first} to {last} left out …]"
_GAP_COST = 38
_MORE = "[… {n} more left out …]"
_MORE_COST = 28
_NOT_SHOWN = "Also changed, and not shown: "
_MISSES_ALLOWED = 20
"""A list is given up once this many of its entries did not fit, so that a long session is not read in vain."""


class Selection:
    """Holds the text of each chosen entry. An entry is taken at the size that was asked for, or not at all."""

    def __init__(self, source: DigestSource, files: Sequence[FileEntry], heading: str, total: int) -> None:
        self._source = source
        self._files = files
        self._heading = heading
        self._texts: dict[DigestEntry, str] = {}
        self._opened: set[int] = set()
        names = sum(len(file.head) + 2 for file in files)
        self._names_size = min(names, total // 20)
        self.left = total - len(heading) - len(_STEPS) - _GAP_COST - 3
        if files:
            self.left -= len(_FILES) + len(_NOT_SHOWN) + self._names_size + _MORE_COST + 3
        if source.shipped:
            self.left -= len(_SHIPPED) + _MORE_COST + 3

    def __contains__(self, entry: DigestEntry) -> bool:
        return entry in self._texts

    def shows(self, entry: DigestEntry, size: int) -> bool:
        """Tells whether at least as much of the entry is shown as fits in `size`."""
        return entry in self._texts and len(self._texts[entry]) >= len(entry.written(size))

    def cost(self, wanted: Iterable[tuple[DigestEntry, int]]) -> int:
        """Returns the room that it would take to show each entry at its size."""
        cost = 0
        opened: set[int] = set()
        for entry, text in self._longer(wanted).items():
            cost += len(text) - len(self._texts[entry]) if entry in self._texts else len(text) + 1
            position = entry.request
            if position is not None and position not in self._opened and position not in opened:
                request = self._source.requests[position]
                neighbours = (position - 1, position + 1)
                gaps = 1 - sum(each in self._opened or each in opened for each in neighbours)
                cost += len(request.note(len(request.calls))) + 1 + _GAP_COST * gaps
                opened.add(position)
        return cost

    def take(self, wanted: Sequence[tuple[DigestEntry, int]], keep: int = 0) -> bool:
        """Shows all the entries at their sizes, if that leaves `keep` characters, and tells whether it did."""
        cost = self.cost(wanted)
        if cost > 0 and cost > self.left - max(0, keep):
            return False
        self.left -= cost
        texts = self._longer(wanted)
        self._texts |= texts
        self._opened.update(entry.request for entry in texts if entry.request is not None)
        return True

    def take_each(self, entries: Iterable[DigestEntry], size: int, keep: int = 0, *, only_whole: bool = False) -> None:
        """Shows each entry in turn at `size`, for as long as that leaves `keep` characters."""
        misses = 0
        for entry in entries:
            if only_whole and len(entry.written(sys.maxsize)) > size:
                continue
            misses += not self.take([(entry, size)], keep)
            if misses > _MISSES_ALLOWED:
                return

    def take_files(self, files: Sequence[FileEntry], keep: int = 0) -> None:
        """Shows the files that fit whole, and then as many hunks of the others as there is room for."""
        self.take_each(files, sys.maxsize, max(keep, (self.left + keep) // 3))
        room = self.left - max(0, keep)
        for file in sorted(files[:_MISSES_ALLOWED], key=lambda file: not file.has_hunk_within(room)):
            self.take([(file, len(self._texts.get(file, "")) + self.left - max(0, keep) - 1)], keep)

    def steps(self) -> list[int]:
        return sorted({number for entry in self._texts for number in entry.steps})

    def text(self) -> str:
        sections = [self._heading, "\n".join([_STEPS, *self._step_lines()])]
        if self._files:
            sections.append("\n".join([_FILES, *self._file_lines()]))
        if shown := [entry for entry in self._source.shipped if entry in self._texts]:
            lines = [
                self._texts[entry] for entry in sorted(shown, key=lambda entry: min(entry.steps, default=sys.maxsize))
            ]
            missing = len(self._source.shipped) - len(shown)
            sections.append("\n".join([_SHIPPED, *lines, *([_MORE.format(n=missing)] if missing else [])]))
        return "\n\n".join(filter(None, sections))

    def _longer(self, wanted: Iterable[tuple[DigestEntry, int]]) -> dict[DigestEntry, str]:
        """Returns the texts that are longer than those already chosen."""
        texts: dict[DigestEntry, str] = {}
        for entry, size in wanted:
            if len(text := entry.written(size)) > len(texts.get(entry) or self._texts.get(entry, "")):
                texts[entry] = text
        return texts

    def _step_lines(self) -> Iterator[str]:
        by_request: dict[int, list[DigestEntry]] = defaultdict(list)
        for entry in self._texts:
            if entry.request is not None:
                by_request[entry.request].append(entry)
        requests = self._source.requests
        reached = 0
        for position in [*sorted(by_request), len(requests)]:
            if position == reached + 1:
                yield f"[… request {position} left out …]"
            elif position > reached:
                yield _REQUESTS_LEFT_OUT.format(first=reached + 1, last=position)
            if position < len(requests):
                yield from self._request_lines(requests[position], by_request[position])
            reached = position + 1

    def _request_lines(self, request: RequestEntries, entries: list[DigestEntry]) -> list[str]:
        """Returns a request's entries in order. One line after the prompt says what is left out."""
        entries = sorted(entries, key=self._source.order.__getitem__)
        lines = [self._texts[entry] for entry in entries]
        if len(entries) < len(request.timeline):
            calls_left_out = len(request.calls) - sum(isinstance(entry, CallEntry) for entry in entries)
            prompts = set(request.prompts)
            after_prompts = max((at for at, entry in enumerate(entries, 1) if entry in prompts), default=0)
            lines.insert(after_prompts, request.note(calls_left_out))
        return lines

    def _file_lines(self) -> Iterator[str]:
        yield from (self._texts[file] for file in self._files if file in self._texts)
        unshown = [file.head for file in self._files if file not in self._texts]
        room = self._names_size
        named = []
        for head in unshown:
            if (room := room - len(head) - 2) < 0:
                break
            named.append(head)
        more = [_MORE.format(n=len(unshown) - len(named))] if len(named) < len(unshown) else []
        if unshown:
            yield _NOT_SHOWN + ", ".join(named + more)
