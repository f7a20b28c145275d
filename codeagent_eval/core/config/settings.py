"""Reads and writes the settings file. API keys never go in it, since they are kept in the keyring."""

import json
import sys
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from codeagent_eval.core.base.errors import AppError, InputError
from codeagent_eval.core.base.private_files import make_private_folder
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.text.languages import CHOICES, SYSTEM, supported_language
from codeagent_eval.core.text.output_files import replace_file

Price = Annotated[float, Meta(ge=0)]
THEMES = ("system", "light", "dark")
MAX_CONCURRENCY = 64
LONGEST_TIMEOUT = 3600
REVIEWER_IDS = ("task_analyst", "code_reviewer", "security_auditor", "ux_expert")
# On Windows, Ctrl+Alt is AltGr, with which many layouts type letters.
_GLOBAL_SHORTCUT = "Meta+Shift+E" if sys.platform == "win32" else "Ctrl+Alt+Shift+E"
_ALWAYS_SAVED_IN_FORMAT_1 = {
    "keepTranscripts",
    "disabledAgents",
    "writeBack",
    "autoEvaluate",
    "globalShortcut",
    "otlpUrl",
}
Limit = Annotated[float, Meta(gt=0)] | None


class Depth(StrEnum):
    STANDARD = "standard"
    THOROUGH = "thorough"


class ModelChoice(Struct, frozen=True, kw_only=True, rename="camel"):
    """Names a model other than the main judge. With no `provider`, the model's name decides it."""

    provider: str = ""
    model: str
    api_base: str = ""


class Budgets(Struct, frozen=True, kw_only=True, rename="camel"):
    """Limits what our own calls to models may cost. `None` means no limit."""

    per_request_usd: Limit = 2.0
    per_day_usd: Limit = 10.0


class SpendLimits(Struct, frozen=True, kw_only=True, rename="camel"):
    """Limits what agents spend in a day and in a month. `None` means no limit."""

    per_day_usd: Limit = None
    per_month_usd: Limit = None


class AgentBudgets(SpendLimits, frozen=True, kw_only=True, rename="camel"):
    """Limits what the agents spend, in all and by project. A project is named by a path or by its folder's name."""

    projects: dict[str, SpendLimits] = {}


class JudgeSettings(Struct, frozen=True, kw_only=True, rename="camel"):
    """Says which model judges sessions, and how it is called."""

    provider: str = "custom"
    """This is a preset's id, which is also the name of its key in the keyring."""
    model: str = ""
    api_base: str = ""
    timeout_seconds: Annotated[float, Meta(gt=0, le=LONGEST_TIMEOUT)] = 120
    concurrency: Annotated[int, Meta(ge=1, le=MAX_CONCURRENCY)] = 4
    depth: Depth = Depth.STANDARD
    reviewers: dict[str, ModelChoice] = {}
    fallback: ModelChoice | None = None
    cheaper: ModelChoice | None = None

    @property
    def is_set_up(self) -> bool:
        return bool(self.model.strip())


class PriceOverride(Struct, frozen=True, kw_only=True, rename="camel"):
    """Gives a model's prices in US dollars per million tokens. A cache price that is left out is the input price."""

    input: Price
    output: Price
    cache_read: Price | None = None
    cache_write: Price | None = None


class Settings(Struct, frozen=True, kw_only=True, rename="camel"):
    """Holds everything in `settings.json`. See docs/reference/settings.md."""

    version: int = 2
    """This is the version of the file's format. A file without one is of format 1."""
    sources: tuple[str, ...] = ()
    disabled_agents: tuple[str, ...] = ()
    write_back: bool = False
    keep_transcripts: bool = True
    read_repositories: bool = True
    judge: JudgeSettings = JudgeSettings()
    judge_budgets: Budgets = Budgets()
    budgets: AgentBudgets = AgentBudgets()
    alerts: bool = True
    notify_when_waiting: bool = False
    """If this and `alerts` are on, an agent that begins to wait for the user raises a notification."""
    auto_evaluate: bool = False
    prices: dict[str, PriceOverride] = {}
    theme: str = "system"
    language: str = SYSTEM
    global_shortcut: str = _GLOBAL_SHORTCUT
    """This shortcut evaluates the current session from any other app. An empty string turns it off."""
    otlp_url: str = ""
    """The window suggests this address when a trace is to be sent. Nothing is sent there unless the user asks."""


def load_settings(path: Path) -> Settings:
    """Returns the settings, or the defaults if there is no file. It raises `InputError` if the file is not valid."""
    try:
        settings = msgspec.convert(_in_lower_case(_migrated(_stored(path))), Settings, strict=False)
    except msgspec.ValidationError as error:
        raise _unreadable(path, error) from None
    if (theme := settings.theme.strip().lower()) not in THEMES:
        raise _unreadable(path, tr("theme must be one of {names}", names=", ".join(THEMES)))
    language = SYSTEM if settings.language.strip().lower() == SYSTEM else supported_language(settings.language)
    if language is None:
        raise _unreadable(path, tr("language must be one of {names}", names=", ".join(CHOICES)))
    if not settings.judge.reviewers.keys() <= set(REVIEWER_IDS):
        raise _unreadable(path, tr("the reviewers are {names}", names=", ".join(REVIEWER_IDS)))
    if not all(name.strip() for name in settings.budgets.projects):
        raise _unreadable(path, tr("each of budgets.projects needs a folder's name or a path"))
    return msgspec.structs.replace(settings, theme=theme, language=language)


def unknown_keys_warning(path: Path) -> str | None:
    """Returns a warning that names the file's unknown keys, if it has any.

    They are kept, since they may be a later version's. But a misspelt address or budget must not go unnoticed.
    """
    unknown = list(_unknown_keys(_stored(path), Settings, ""))
    words = tr("{path} has keys that are not known, and are ignored: {keys}", path=path, keys=", ".join(unknown[:8]))
    return words if unknown else None


def _unknown_keys(stored: object, shape: type[Struct], prefix: str) -> Iterator[str]:
    inner: dict[str, type[Struct]] = {
        "judge": JudgeSettings,
        "judgeBudgets": Budgets,
        "budgets": AgentBudgets,
        "fallback": ModelChoice,
        "cheaper": ModelChoice,
    }
    by_name: dict[str, type[Struct]] = {"reviewers": ModelChoice, "projects": SpendLimits}
    if not isinstance(stored, dict):
        return
    for key, value in stored.items():
        if key not in shape.__struct_encode_fields__:
            yield prefix + key
        elif key in inner:
            yield from _unknown_keys(value, inner[key], f"{prefix}{key}.")
        elif key in by_name and isinstance(value, dict):
            for name, choice in value.items():
                yield from _unknown_keys(choice, by_name[key], f"{prefix}{key}.{name}.")


def save_settings(path: Path, settings: Settings) -> None:
    """Replaces the file in one step. Keys that this version does not know are kept."""
    stored = _stored(path)
    ours = msgspec.to_builtins(settings)
    for section in ("judge", "judgeBudgets", "budgets"):
        if isinstance(stored.get(section), dict):
            ours[section] = stored[section] | ours[section]
    try:
        make_private_folder(path.parent)
        replace_file(path, msgspec.json.format(msgspec.json.encode(stored | ours)) + b"\n", private=True)
    except OSError as error:
        raise AppError(
            tr(
                "Cannot save {path}: {reason}. Check the folder's permissions and free space.",
                path=path,
                reason=error.strerror,
            )
        ) from None


def _migrated(stored: dict[str, Any]) -> dict[str, Any]:
    """Drops format 1's `keepTranscripts` if the window saved every key, since it was then only the default."""
    if "version" not in stored and stored.keys() >= _ALWAYS_SAVED_IN_FORMAT_1:
        del stored["keepTranscripts"]
    return stored


def _in_lower_case(stored: dict[str, Any]) -> dict[str, Any]:
    if isinstance(judge := stored.get("judge"), dict) and isinstance(judge.get("depth"), str):
        judge["depth"] = judge["depth"].strip().lower()
    return stored


def _stored(path: Path) -> dict[str, Any]:
    try:
        stored = json.loads(path.read_bytes())
        # `json` accepts NaN and lone surrogates, which could not be saved again. msgspec refuses them.
        return msgspec.json.decode(json.dumps(stored), type=dict[str, Any])
    except json.JSONDecodeError as error:
        if not error.doc.strip():
            return {}
        raise _unreadable(path, error) from None
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, RecursionError) as error:
        raise _unreadable(path, error) from None


def _unreadable(path: Path, reason: object) -> InputError:
    return InputError(
        tr(
            "Cannot read the settings in {path}: {reason}. Correct or delete the file.",
            path=path,
            reason=reason,
        )
    )
