"""A session's row in the list, which is also the `sessions --json` shape."""

from msgspec import Struct

from codeagent_eval.core import formatting
from codeagent_eval.core.i18n import tr
from codeagent_eval.core.session import Listing, Tokens
from codeagent_eval.core.text import file_name


class Summary(Struct, kw_only=True, rename="camel", gc=False):
    id: str
    native_id: str
    agent: str
    parent_id: str | None = None
    path: str
    title: str
    project: str | None = None
    listing: Listing = Listing.LISTED
    automated: bool = False
    started_at: int | None = None
    ended_at: int | None = None
    updated_at: int | None = None
    user_messages: int = 0
    tool_calls: int = 0
    failed_tool_calls: int = 0
    tokens: Tokens | None = None
    cost_usd: float | None = None
    score: int | None = None
    grade: str | None = None
    outcome: None = None
    warnings: tuple[str, ...] = ()

    @property
    def display_title(self) -> str:
        return self.title or tr("Untitled session")

    @property
    def project_name(self) -> str:
        return file_name(self.project or "")

    @property
    def cost_text(self) -> str:
        unpriced = self.cost_usd is None and self.tokens is not None
        return tr("unpriced") if unpriced else formatting.dollars(self.cost_usd)
