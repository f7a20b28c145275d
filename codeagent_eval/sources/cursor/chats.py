"""Reads the chats of the editor's database as sessions."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

from codeagent_eval.core.model.session import CallStatus, Listing, StepKind, session_id
from codeagent_eval.sources import jsonl, values
from codeagent_eval.sources.building import SessionBuilder
from codeagent_eval.sources.cursor import database, records, tools
from codeagent_eval.sources.cursor.bubbles import Conversation
from codeagent_eval.sources.cursor.database import ChatStore
from codeagent_eval.sources.cursor.records import Bubble, Chat, object_in
from codeagent_eval.sources.reader import Reading, SourceEntry

_URI_START = re.compile(r"\A[\w-]+://[^/]*(?:/(?=[A-Za-z]:))?")


def read_chats(entries: Sequence[SourceEntry], *, detail: bool) -> Iterator[Reading]:
    path = Path(entries[0].path)
    with database.opened(path) as store:
        readings = [_ChatReader(store, jsonl.Damage(path), detail=detail).read(entry) for entry in entries]
    return iter(readings)


class _ChatReader:
    """Reads one chat, with the calls of its sub-agents."""

    def __init__(self, store: ChatStore, damage: jsonl.Damage, *, detail: bool) -> None:
        self._store = store
        self._damage = damage
        self._detail = detail
        self._workspace_uri = ""

    def read(self, entry: SourceEntry) -> Reading:
        chat = self._chat(entry.key) or Chat()
        builder = self._conversation(entry.key, chat)
        self._adopt_subagents(builder, chat)
        header = self._store.header(entry.key)
        parent = chat.subagent_info.parent_composer_id if chat.subagent_info else None
        listing = Listing.ARCHIVED if chat.is_archived or header.get("isarchived") else Listing.LISTED
        return builder.finish(
            entry,
            entry.key,
            self._damage.warnings(),
            chat.name,
            project=self._project(entry.key, chat, object_in(header.get("value"))),
            parent_id=session_id(entry.agent, parent) if parent else None,
            listing=Listing.SUBAGENT if parent else listing,
            is_within_parent=self._is_adopted(entry.key, parent),
            is_turn_open=True if chat.status == "generating" or chat.generating_bubble_ids else None,
            created_at=values.moment(chat.created_at) or None,
            updated_at=values.moment(chat.last_updated_at) or None,
            # Even where a turn has a count, its input is that of one of the turn's requests.
            lacks_tokens=any(step.kind is StepKind.REPLY for step in builder.steps),
        )

    def _chat(self, chat_id: str) -> Chat | None:
        key = f"composerData:{chat_id}"
        value = self._store.value(key)
        try:
            chat = jsonl.decode(value, records.CHAT) if value else None
        except ValueError:
            self._damage.skip_record(key)
            return None
        if chat and chat.version > records.LATEST_CHAT_VERSION:
            self._damage.newer_version(chat.version, records.LATEST_CHAT_VERSION)
        return chat

    def _conversation(self, chat_id: str, chat: Chat) -> SessionBuilder:
        conversation = Conversation(self._store, chat.model_config, self._damage, detail=self._detail)
        shown, rewound = self._bubbles(chat_id, chat)
        for bubble in shown:
            self._workspace_uri = self._workspace_uri or next(iter(bubble.workspace_uris or ()), "")
            try:
                conversation.add(bubble)
            except ValueError:
                self._damage.skip_record(f"bubbleId:{chat_id}:{bubble.bubble_id}")
        _add_ending(conversation.builder, chat.status)
        try:
            conversation.add_rewound(rewound)
        except ValueError:
            self._damage.skip_record(f"bubbleId:{chat_id}")
        return conversation.builder

    def _bubbles(self, chat_id: str, chat: Chat) -> tuple[list[Bubble], list[Bubble]]:
        """Returns the bubbles that the chat lists, in its order, and then the others that are stored under it."""
        inline = [(f"#{number}", bytes(raw)) for number, raw in enumerate(chat.conversation or (), 1)]
        bubbles: dict[str, Bubble] = {}
        for rows in (inline, self._store.values_under(f"bubbleId:{chat_id}")):
            for name, value in rows:
                try:
                    bubble = bubbles[name] = jsonl.decode(value, records.BUBBLE)
                    bubble.bubble_id = bubble.bubble_id or f"{chat_id}:{name}"
                except ValueError:
                    self._damage.skip_record(f"bubbleId:{chat_id}:{name}")
        listed = [header.bubble_id for header in chat.full_conversation_headers_only or ()]
        # A header may be written before its bubble is, and some never get one.
        shown = [bubbles.pop(name) for name in listed or dict(inline) if name in bubbles]
        return shown, list(bubbles.values())

    def _adopt_subagents(self, builder: SessionBuilder, chat: Chat) -> None:
        """Takes in the sub-agents' calls. Each is a chat of its own, which keeps its tokens and its errors."""
        for child_id in dict.fromkeys(chat.subagent_composer_ids or ()):
            if child := self._chat(child_id):
                child_builder = self._conversation(child_id, child)
                child_builder.usage.clear()
                child_builder.failures.records.clear()
                builder.adopt(
                    child_builder, child_id, child.subagent_info.tool_call_id if child.subagent_info else None
                )

    def _is_adopted(self, chat_id: str, parent_id: str | None) -> bool:
        parent = self._chat(parent_id) if parent_id else None
        return parent is not None and chat_id in (parent.subagent_composer_ids or ())

    def _project(self, chat_id: str, chat: Chat, header: records.Json) -> str | None:
        """Returns the workspace's folder, which each generation of the editor keeps in another place."""
        workspace = values.mapping(chat.workspace_identifier or header.get("workspaceIdentifier"))
        uri = values.mapping(workspace.get("uri"))
        # On Windows, `fsPath` has backslashes even for a folder on a Linux host.
        folder = uri.get("fsPath") if uri.get("scheme", "file") == "file" else uri.get("path")
        folder = folder or uri.get("path") or _URI_START.sub("", unquote(self._workspace_uri))
        return values.text(folder or self._root_in_context(chat_id)) or None

    def _root_in_context(self, chat_id: str) -> object:
        """Returns the root of the listing of the project that older versions sent with each prompt."""
        for _, value in self._store.values_under(f"messageRequestContext:{chat_id}"):
            layouts = object_in(value).get("projectLayouts")
            if layouts and isinstance(layouts, list):
                listing = values.mapping(object_in(layouts[0]).get("listDirV2Result"))
                return values.mapping(listing.get("directoryTreeRoot")).get("absPath")
        return None


def _add_ending(builder: SessionBuilder, status: str | None) -> None:
    """Notes how the last turn ended. A chat may be saved as aborted while it runs, so that alone shows nothing."""
    last = builder.steps[-1] if builder.steps else None
    if not last or not last.calls:
        return
    if status == "completed" and last.calls[-1].has_ended:
        tools.end_turn(builder)
    elif status == "aborted" and last.calls[-1].status is CallStatus.REFUSED:
        builder.add_step(StepKind.INTERRUPT, f"{last.id}:aborted", last.calls[-1].started_at)
