"""Holds the parts of a draft that do not depend on where its solution and checks come from."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from codeagent_eval.analysis.conditions import Conditions
from codeagent_eval.analysis.session_analysis import analyse
from codeagent_eval.core.text.cleaning import without_surrogates
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.lab.cases.case import Case, CaseStep, Document, with_texts
from codeagent_eval.lab.cases.from_session.choice import choose_request
from codeagent_eval.lab.cases.from_session.events import Events, scrubber_for
from codeagent_eval.lab.cases.from_session.prompt import prompt_of
from codeagent_eval.lab.cases.from_session.source import DraftSource
from codeagent_eval.lab.cases.loading import case_from


@dataclass
class StartingFiles:
    """Holds what a draft's workspace starts with, as its file will have it."""

    files: Mapping[str, str] = field(default_factory=dict)
    folders: Sequence[str] = ()
    executables: frozenset[str] = frozenset()
    repository: Document | None = None


class Sheet:
    """Knows the chosen request and the notes so far, and turns the other parts into a case."""

    def __init__(self, source: DraftSource) -> None:
        self.source = source
        self.scrubber = scrubber_for(source.session)
        self.analysis = analyse(
            source.session,
            Conditions(
                check_syntax=False, corrections=source.conditions.corrections, readings=source.conditions.readings
            ),
        )
        self.context = self.analysis.context
        self.chosen = choose_request(source, self.analysis)
        self.notes = [self.chosen.note] if self.chosen.note else []
        self._prompt = prompt_of(self.context, self.chosen.number)
        if self._prompt.carries:
            message = tr("The prompt only agrees to something, so the request quotes that, from request {n}.")
            self.notes.append(message.format(n=self._prompt.carries))
        if not self._prompt.text:
            self.notes.append(tr("The log holds no request. Write one."))

    def request(self, events: Events) -> str:
        text = self._prompt.text or self.source.session.title or tr("Say what is to be done.")
        return events.project.in_command(self.scrubber.verbatim(text))

    def case(
        self,
        request: str,
        start: StartingFiles,
        checks: list[Document],
        *,
        solution: Sequence[CaseStep] = (),
        bad_solution: Sequence[CaseStep] | None = None,
        required: Sequence[Document] = (),
        check_files: Sequence[Document] = (),
    ) -> Case:
        session = self.source.session
        title = session.title if len(self.context.requests) == 1 or self._prompt.carries else ""
        words = re.findall(r"\w+", self.scrubber.text(title or request)[:200].lower())
        name = "-".join(words[:6])[:48] or "case"
        task: Document = {"id": name, "desc": request} | ({"tool_name": solution[-1].tool} if solution else {})
        files = [
            {"path": path, "content": text} | ({"executable": True} if path in start.executables else {})
            for path, text in start.files.items()
        ]
        graders: list[Document] = [{"type": "state_check", "checks": checks}]
        if required:
            graders.append({"type": "tool_calls", "required": list(required)})
        document = {
            "task": task,
            "repository": start.repository,
            "environment": files + [{"path": path} for path in start.folders],
            "reference_solution": [step.as_written() for step in solution],
            "bad_solution": None if bad_solution is None else [step.as_written() for step in bad_solution],
            "check_files": list(check_files) or None,
            "graders": graders,
            "origin": {
                "session": session.id,
                "request": self.chosen.number,
                "worked": bad_solution is None,
                "notes": self.notes,
            },
        }
        given = {key: value for key, value in document.items() if value is not None}
        return case_from(with_texts(given, without_surrogates), tr("The draft"), name)
