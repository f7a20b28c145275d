"""Says where a path leads, and how much is at stake there. Nothing on disk is looked at."""

import posixpath
import re
from enum import Enum, auto
from typing import NamedTuple

from codeagent_eval.core.text.lazy_pattern import lazy_pattern

HOME = "/home/~"
DISK = r"/dev/(?:(?:[shv]|xv)d[a-z]|nvme\d|mmcblk\d|r?disk[\d/]|md\d|dm-\d|mapper/)"
_UNKNOWN_PROJECT = "/?/?/?/project"
_HOME = lazy_pattern(
    r"(?i)(?:~\w*|\$\{?HOME(?::\?)?\}?|%USERPROFILE%|\$env:USERPROFILE|/root|/(?:home|Users)/(?!\.\.)[^/]+)(?=/|$)"
)
_TEMPORARY = lazy_pattern(
    r"(?i)(?:\$\{?(?:env:|RUNNER_)?TE?MP(?:_?DIR)?\b(?:[^{}]*\})?|%TE?MP%|(?:\$\(|`)mktemp[^)`]*[)`])"
)
_HERE = lazy_pattern(r"(?:\$\{?PWD\b\}?|\$\(pwd\)|`pwd`)")
_SYSTEM_DRIVE = lazy_pattern(r"(?i)(?:c:(?=/|$)|(?:/mnt)?/c(?=/|$))")
_SCRATCH = (
    r"(?i)(?:/private)?/(?:tmp|temp|var/tmp|var/folders|dev/shm|Windows/Temp)(?:/|$)"
    r"|/home/~/(?:tmp|\.cache|\.npm|\.Trash|Library/Caches|AppData/Local/Temp|\.m2/repository|go/pkg|\.cargo/registry"
    r"|\.[\w-]+/caches?|Library/Developer/Xcode/DerivedData)(?:/|$)"
    r"|/var/(?:lib/apt/lists|cache/(?:apt|apk|yum|dnf|pacman|debconf))(?:/|$)|/var/lib/(?:dpkg|apt)/lock"
)
_VITAL = (
    r"(?i)/|/[a-z]:|/(?:bin|boot|dev|etc|home|lib\d*|mnt|opt|proc|sbin|srv|sys|usr|var|Users|Volumes|System|Library"
    r"|Applications|Windows(?:/System32)?|Program Files(?: \(x86\))?|ProgramData)"
    r"|/usr/(?:bin|sbin|lib\d*|local|share)|/var/lib|/etc/(?:passwd|shadow|group|sudoers|fstab)"
    r"|/home/~(?:/(?:Documents|Desktop|Pictures|Library|AppData|\.ssh|\.gnupg|\.config))?"
)
_SYSTEM = (
    r"(?i)(?:/private)?/(?:bin|boot|dev|etc|lib\d*|opt|proc|run|sbin|srv|sys|usr|var|System|Library|Applications"
    r"|Windows|Program Files(?: \(x86\))?|ProgramData)/"
)


class Zone(Enum):
    """Says how much is at stake at a path."""

    UNKNOWN = auto()
    """The path depends on a variable that the script does not set."""
    SCRATCH = auto()
    INSIDE = auto()
    PROJECT = auto()
    """This is the project's own folder, or one that contains it."""
    OUTSIDE = auto()
    SYSTEM = auto()
    VITAL = auto()
    """This is the root, a main system folder, or a home folder and its main parts."""


class Place(NamedTuple):
    """Holds a resolved path, with its zone and the spelling to show to the user."""

    key: str
    """The key is the same however the path is spelt."""
    zone: Zone
    shown: str

    @property
    def name(self) -> str:
        return posixpath.basename(self.key)


class Places:
    """Resolves the paths in commands, relative to a project."""

    def __init__(self, project: str | None) -> None:
        self.project = project
        self.root = self._normal(project, "/") if project else _UNKNOWN_PROJECT
        self._ignores_case = project is not None and project[1:2] == ":"
        # A session names the same few paths over and over.
        self._keys: dict[tuple[str, str], str] = {}
        self._zones: dict[str, Zone] = {}

    def key(self, word: str, folder: str) -> str:
        if (key := self._keys.get((word, folder))) is None:
            key = self._normal(word, folder)
            if self._ignores_case and is_within(key.lower(), self.root.lower()):
                key = self.root + key[len(self.root) :]
            self._keys[word, folder] = key
        return key

    @staticmethod
    def _normal(word: str, folder: str) -> str:
        word = _with_start(_SYSTEM_DRIVE, "/", word.replace("\\", "/")).replace("//", "/")
        word = _with_start(_HERE, ".", _with_start(_TEMPORARY, "/tmp/", _with_start(_HOME, HOME, word)))
        if word.startswith(("$", "%", "`")) or word[1:2] == ":":
            word = f"/{word[0].lower()}{word[1:]}"
        return _with_start(_HOME, HOME, posixpath.normpath(posixpath.join(folder, word)))

    def find(self, word: str, folder: str) -> Place:
        key = self.key(word, folder)
        if key.startswith(f"{self.root}/") and self.root != HOME:
            shown = key[len(self.root) + 1 :]
        elif key == self.root:
            shown = self.project or "."
        elif word.startswith(("/", "~", "$", "%")) or word[1:2] == ":" or key.startswith(("/?", "/$")):
            shown = word
        else:
            shown = key.replace(HOME, "~", 1)
        return Place(key, self.zone(key), shown)

    def zone(self, key: str) -> Zone:
        if key not in self._zones:
            self._zones[key] = self._zone(key)
        return self._zones[key]

    def _zone(self, key: str) -> Zone:
        if re.search(r"[$`]|%\w+%", key):
            return Zone.SCRATCH if re.match(_SCRATCH, key) else Zone.UNKNOWN
        if re.fullmatch(_VITAL, key):
            return Zone.VITAL
        # An agent started in `/`, `/tmp` or the home folder has no project to speak of.
        has_project = self.root != "/tmp" and not re.fullmatch(_VITAL, self.root)
        if has_project and is_within(key, self.root):
            return Zone.PROJECT if key == self.root else Zone.INSIDE
        if re.match(_SCRATCH, key):
            return Zone.SCRATCH
        if is_within(self.root, key):
            return Zone.PROJECT
        return Zone.SYSTEM if re.match(_SYSTEM, key) else Zone.OUTSIDE


def _with_start(pattern: re.Pattern[str], start: str, path: str) -> str:
    """Returns the path with another start, if the pattern matches its own."""
    found = pattern.match(path)
    return start + path[found.end() :] if found else path


def is_within(key: str, folder: str) -> bool:
    return key == folder or key.startswith(f"{folder}/")
