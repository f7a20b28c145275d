"""What an agent did to files, whether by an edit tool, a patch or the shell."""

from codeagent_eval.analysis.changes.change import Action, Change, File, Role
from codeagent_eval.analysis.changes.ledger import Ledger

__all__ = ["Action", "Change", "File", "Ledger", "Role"]
