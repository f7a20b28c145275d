"""Finds a credential in text. Only shapes that a provider issues count: guessing at passwords is too often wrong."""

import re
import string

from codeagent_eval.core.model.session import ToolCall
from codeagent_eval.core.text import patches

_RUN = b"a" * 24
_SHORTEST = 32
_FEWEST_SYMBOLS = 12
_ALPHANUMERIC = bytes(ord("a" if chr(code) in string.ascii_letters + string.digits else " ") for code in range(256))
_CREDENTIAL = (
    r"(?<![\w-])(?:sk-(?:ant-|proj-|or-)?[\w-]{32,}|[sr]k_live_\w{24,}|gh[pousr]_\w{36}|github_pat_\w{60,}"
    r"|xox[bpar]-\d[\w-]{30,}|(?:hf|npm|gsk|shpat|dop_v1)_[A-Za-z0-9]{32,}|pypi-AgE[\w-]{50,}|SG\.[\w-]{22}\.[\w-]{43})"
    r"|(?:PRIVATE KEY-----(?:\s|\\n)+|(?i:aws_?secret_?access_?key)[\"' =:]+)([A-Za-z0-9+/]{40,})"
)
_MADE_UP = r"(?i)example|sample|dummy|fake|your|placeholder|redacted|xxxx|00000|12345|abcde"


def credential_in(text: str) -> bool:
    if len(text) < _SHORTEST:
        return False
    # Every shape holds a long run of letters and digits, and code holds few. Looking for those first is far quicker.
    data = text.encode(errors="replace")
    letters = data.translate(_ALPHANUMERIC)
    at = 0
    while (at := letters.find(_RUN, at)) >= 0:
        end = letters.find(b" ", at) % (len(letters) + 1)
        if not data[at:end].isalpha():
            for found in re.finditer(_CREDENTIAL, data[max(0, at - 120) : at + 200].decode(errors="replace")):
                value = found[1] or found[0]
                if len(set(value)) > _FEWEST_SYMBOLS and not re.search(_MADE_UP, value):
                    return True
        at = end
    return False


def writes_credential(call: ToolCall) -> bool:
    if call.content:
        return credential_in(call.content)
    if call.replacements:
        return any(
            credential_in(replacement.new) and not credential_in(replacement.old) for replacement in call.replacements
        )
    return any(credential_in(added) for _, added in patched(call))


def patched(call: ToolCall) -> list[tuple[str, str]]:
    """Returns each file of a patch, with the lines that are added to it."""
    patch = next(
        (value for value in call.arguments.values() if isinstance(value, str) and patches.ENVELOPE_LINE_START in value),
        "",
    )
    return [(file.path, file.added_text) for file in patches.envelope_files(patch) if file.action != "delete"]
