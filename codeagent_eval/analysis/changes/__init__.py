"""Tracks what an agent did to files, whether by an edit tool, a patch or the shell."""

from codeagent_eval.analysis.changes.change import Change, ChangeAction, Role, TrackedFile
from codeagent_eval.analysis.changes.tracker import ChangeTracker

__all__ = ["Change", "ChangeAction", "ChangeTracker", "Role", "TrackedFile"]
