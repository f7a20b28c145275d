"""Rewrites PowerShell and cmd scripts into the POSIX form that the shell grammar reads."""

import base64
import re

from codeagent_eval.core.text.lazy_pattern import lazy_pattern

POWERSHELLS = frozenset({"powershell", "pwsh"})
# Whatever is rewritten holds one of these. Each starts with a plain character, which makes the search quick.
_SIGNS = lazy_pattern(
    r"""\\(?!\||(?<= \\)\n)|\$(?i:null|\?|LASTEXITCODE)|&(?<!&&)[ '".$]|@['"]\n|>\s?(?i:nul)\b|`\n|::"""
    r"|y\s*+\{|Y\s*+\{"  # the ends of `try {` and `finally {`
)
_ROOT = r"(?:[C-Zc-e]:|\.\.?|~|\$env:\w+|\$\w+(?!\\[nrt])|%\w+%|\\\\[\w.$-]+)"
_NAME = r"[\w.*$@+-]"
# In a POSIX script `r\m` is `rm`, so a relative path must have longer names than that.
_BARE_PATH = lazy_pattern(
    rf"(?:[\w-]++=)?(?:(?:{_ROOT}|[a-zA-Z]:)(?:\\{_NAME}*+|(?!))++|[\w.-]{{3,}}+(?:\\{_NAME}{{2,}}+|(?!))++\\?)(?:::\S*)?"
)
_QUOTED_PATH = lazy_pattern(rf"{_ROOT}\\(?:{_NAME}{{2}}[^\n]*)?|[^\n]*\.(?:exe|bat|cmd|ps1)", re.I)
_TOKEN = lazy_pattern(
    r"""
    # Passing over many plain words at once saves time.
    (?:(?:(?!try|finally)[\w./$-][\w./=:,$-]*+ | '[^'\\]*+' | "[^"\\]*+" | [|=](?![ \t]*+&))[ ]++|(?!))++
    | @(?P<mark>['"])\n(?P<here>.*?)(?:\n(?P=mark)@|\Z)
    | (?P<quoted>'[^']*+' | "[A-Za-z]:\\[^"\n]*+" | "(?:[^"\\]++|\\.|(?!))*+")
    | (?P<comment>(?<![^\s;])\#[^\n]*+)
    | (?P<encoding>(?:try\s*+\{\s*+)?\[Console\]::\w+Encoding\s*+=[^;\n}]*+(?:\}\s*+catch\s*+\{\s*+\})?;?)
    | (?P<guard>[;\n]\s{0,20}+if\s*+\(\s*+(?:\$LASTEXITCODE(?:\s-ne\s0)?|(?:-not\s|!)\$\?)\s*+\)
        \s*+\{\s*+(?:exit|throw)\b[^{}]{0,200}+\}[;\s]*+)
    | [;\n]\s{0,20}+if\s*+\(\s*+(?:\$\?|\$LASTEXITCODE\s-eq\s0)\s*+\)\s*+\{(?P<then>[^{}]{1,2000}+)\}
    | (?P<status>[;\n]\s{0,20}+exit\s\$LASTEXITCODE\s*+\Z)
    | (?P<block>(?<![^\s;}])(?:try|finally)\s*+\{)(?P<body>[^{}]{0,2000}+)\}
    | (?P<before_call>(?:\A|[\n;{(=]|&&|\|)[ \t]*+)&(?=[ '".$])
    | (?P<discard>[\d*]?>\s?(?:\$null|nul)\b)
    | (?P<continued>`\n)
    | (?P<word>(?:[^\s'"`;&|<>(){}\\]++|\\["']?|(?!))++)
    """,
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
_TAKES_VALUE = lazy_pattern(r"-(?:ex\w*|ep|w|wd|windowstyle|workingdirectory|version|\w+format|configurationname)")


def as_posix(script: str) -> str:
    """Returns the script with forward slashes in its paths, and PowerShell's common idioms in their POSIX form.

    Logs seldom say which shell ran a script, so only what is meaningless in a POSIX shell is changed.
    """
    return _TOKEN.sub(_rewritten, script) if _SIGNS.search(script) else script


def _rewritten(token: re.Match[str]) -> str:
    text = token[0]
    match token.lastgroup:
        case "word" if "\\" in text and _BARE_PATH.fullmatch(text):
            return text.replace("\\", "/")
        case "quoted" if "\\" in text and '\\"' not in text[:-2] and _QUOTED_PATH.fullmatch(text[1:-1]):
            return text.replace("\\", "/")
        case "here":
            return "'" + token["here"].replace("'", "'\\''") + "'"
        case "guard":
            return " && " if token.end() < len(token.string) else ""
        case "then":
            return f" && {as_posix(token['then'].strip())}"
        case "body":
            return f"{as_posix(token['body'].strip())}\n"
        case "before_call":
            return token["before_call"]
        case "discard":
            return text.partition(">")[0].replace("*", "&") + ">/dev/null"
        case "encoding" | "status" | "continued":
            return " "
    return text


def powershell_script(args: list[str]) -> str:
    """Returns what `powershell` or `pwsh` runs when it is given these arguments."""
    position = 0
    while position < len(args) and args[position].startswith("-"):
        option = args[position].lower()
        rest = args[position + 1 :]
        if option in ("-e", "-ec", "-enc", "-encodedcommand"):
            return _decoded(rest[0]) if rest else ""
        if option in ("-f", "-file"):
            return _command_line([f"./{rest[0]}" if "/" not in rest[0] else rest[0], *rest[1:]]) if rest else ""
        if len(option) > 1 and "-command".startswith(option):
            return " ".join(rest)
        position += 2 if _TAKES_VALUE.fullmatch(option) else 1
    return " ".join(args[position:])


def cmd_script(args: list[str]) -> str:
    """Returns what `cmd` runs. Git Bash doubles the slash of its options."""
    start = next((n for n, arg in enumerate(args, 1) if arg.lower() in ("/c", "//c", "/k", "-c")), len(args))
    script = args[start] if len(args) == start + 1 else _command_line(args[start:])
    return script.replace(" & ", " ; ")  # it runs one after the other, and not in the background


def _command_line(words: list[str]) -> str:
    return " ".join(f'"{word}"' if " " in word else word for word in words)


def _decoded(encoded: str) -> str:
    try:
        return base64.b64decode(encoded).decode("utf-16-le", errors="replace")
    except ValueError:
        return ""
