"""Finds the passwords that a command line gives to a program, in a flag, as an operand or through a pipe."""

from collections.abc import Iterator

from codeagent_eval.core.redaction.heuristics import is_distinctive, is_mixed
from codeagent_eval.core.redaction.literals import Literal, quoted_at
from codeagent_eval.core.redaction.names import USAGE_PLACEHOLDER, Strength
from codeagent_eval.core.redaction.scan import IndexedText, Span, line_start, pattern
from codeagent_eval.core.redaction.secret_values import is_secret_value

# This matches one command's further words. A quoted word may hold anything, and a backslash joins the next line.
_ANY = (
    r"""(?>\\\r?\n| '[^'\n|;&]{0,200}+[|;&][^'\n]{0,200}+'| "[^"\n|;&]{0,200}+[|;&][^"\n]{0,200}+"|[^\n|;&]){0,300}?"""
)
_WORD = r"""(?:'[^'\n]{0,200}'|"[^"\n]{0,200}"|[^\s|;&'"-][^\s|;&]{0,200})"""
_FLAGS = r"(?: +-[\w-]{1,30}){0,6}"
_LAST = r"""(?=(?:'[^'\n]{1,200}'|"[^"\n]{1,200}"|[^\s|;&]{1,200}) *(?:$|[\n|;&>]))"""
_USER = r"""["']?[^\s:%"']{0,200}"""


def _flag(flags: str, after: str = "") -> str:
    return rf"""{after}{_ANY}[ "'](?:{flags})(?:["'], ?| +|=)"""


def _joined(flags: str) -> str:
    return rf"""\b{_ANY}(?: ?["']| )(?:{flags})(?![\s=])"""


# For each program, these match what comes between its name and a password.
_PREFIXES: dict[str, tuple[str, ...]] = {
    "mysql mysqldump mysqladmin mysqlimport mysqlsh mariadb 7z 7za rar unrar": (_joined("-p"),),
    "mysqladmin": (_flag("password"),),
    "sshpass": (rf"{_FLAGS} -p ?",),
    "login": (_flag("-p|-t|-k"),),
    "mongo mongosh mongodump mongorestore mongoexport mongoimport cqlsh smbmap beeline": (_flag("-p"),),
    "sqlcmd bcp osql isql zip unzip ipmitool mosquitto_pub mosquitto_sub": (_flag("-P"),),
    "redis valkey keydb": (_flag("-a|(?i:auth)(?: [a-z]+(?= \\S))?", "-cli"),),
    "ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd": (_flag("-w"),),
    "ldappasswd slappasswd": (_flag("-s"),),
    "keygen": (_flag("-N"), _flag("-P")),
    "useradd usermod cypher": (_flag("-p"),),
    "snmpget snmpwalk snmpset": (_flag("-c"), _flag("-A"), _flag("-X")),
    "security": (_flag("-w|-p|-P", r" (?:add-|unlock-|create-|import\b)"),),
    "openssl": (_flag("-k|-hmac"), rf" passwd{_FLAGS}(?: -salt \S+)? +", _joined("pass:")),
    "curl wget": (_flag("-u|--user|-U|--proxy-user") + _USER + ":", _joined("-u") + _USER + ":"),
    "httpie xh": (_flag("-a|--auth") + _USER + ":",),
    "http https": (rf"(?= ){_flag('-a|--auth')}{_USER}:",),
    "smbclient rpcclient": (_flag("-U|--user") + _USER + "%",),
    "lftp": (_flag("-u") + r"[^\s,]{1,100},",),
    "sqlplus expdp impdp rman": (rf"{_FLAGS} +[\"']?\w{{1,60}}/",),
    "signtool": (_flag("/p"),),
    "xfreerdp cmdkey": (_joined("/p:|/pass:"),),
    "htpasswd": (rf"(?={_ANY} -\w{{0,4}}b){_ANY} {_LAST}",),
    "rabbitmqctl": (rf" +(?:add_user|change_password|authenticate_user) +{_WORD} +",),
    "net": (rf" user +{_WORD} +(?!/)", rf" use {_ANY} /user:\S+ +(?!/)"),
    "mc": (rf" alias set(?: +{_WORD}){{3}} +",),
    "wpa": (rf"_passphrase +{_WORD} +",),
    "vault": (rf" (?:login|operator unseal){_FLAGS} +(?!\w+=)",),
    "ngrok": (r" (?:config add-)?authtoken +",),
    "securestring": (r" +(?:-String +)?(?=[\"'])",),
    "secret secrets": (_flag("-b|--body|--value|--data|--plain", r" (?:set|create|put|update)\b"),),
    "secrets": (rf" set +{_WORD} +(?!-|\w+=)",),
    "secretsmanager": (_flag("--secret-string"),),
    "ssm": (_flag("--value", rf"(?={_ANY}SecureString)"),),
    "identified": (r"(?i: (?:with \w{1,40} )?by (?:password )?)(?=\\?[\"']|\S+;)",),
    "spawn expect": (r"""[^\n]{0,80}?assword[^\n]{0,20}\s{0,20}send (?:-- )?""",),
}
# These store every `name=value` that they are given as a secret.
_STORES_PAIRS = {
    "vault": r" (?:kv (?:put|patch)|write)\b",
    "secret": r" generic\b",
    "secrets": r" set\b",
}
# These read a password from their input.
_READS_A_PASSWORD = (
    r"(?:sudo(?: +-\w+)* +-\w{0,3}S|--(?:password|passphrase|token|secret|key)-(?:stdin|fd)|--with-(?:token|api-key)"
    r"|\b(?:ch|smb|ht|vnc|mk)?passwd\b|\b(?:kinit|su|cryptsetup|openconnect|ssh-add|login|sshpass)(?: |$)"
    r"|\bsecrets? (?:set|put|create|versions add)|\benv add\b|pass insert\b|secret-tool store|keyring set"
    r"|-pass(?:in)? stdin"
    r"|encrypt_string|\bvault (?:kv put|write)\b)"
)
_PRINTS = rf"(?:echo|printf|yes){_FLAGS} +(?:[\"']?%s(?:\\n)?[\"']? +)?"
_PIPED = rf"(?m){_PRINTS}(?={_WORD} *(?:\\\n *)?\|(?!\|)[^\n;&]{{0,200}}?{_READS_A_PASSWORD})"
# Whatever the program, `-p` after a user is a password, unless it is a port.
_AFTER_A_USER = r" -(?:[uU]|-user(?:name)?)[ =]\S{1,100}(?: -\w \S{1,100}){0,3}? -[pP] (?![\d.]+[:/])"
_FLAG_OR_BLANK = rf"-[\w-]*|{USAGE_PLACEHOLDER}"
_LOGIN_PROGRAM = r"\b(?:docker|podman|az|oc|cf|registry) $"
_HEREDOC = r"<<(?:< *|-? ?['\"]?\w{1,20}['\"]?[^\n]{0,200}\n)"
_BARE = r"""(?:[^\s"'`;|&\\]|[;|&](?=[^\s;|&])|\\[^\snrt"]|(?!)){1,4000}+"""


def _by_word() -> dict[bytes, list[tuple[str, str]]]:
    table: dict[bytes, list[tuple[str, str]]] = {}
    for programs, prefixes in _PREFIXES.items():
        for program in programs.split():
            table.setdefault(program.partition("_")[0].encode(), []).extend((program, prefix) for prefix in prefixes)
    return table


_BY_WORD = _by_word()
_PROGRAMS = frozenset(_BY_WORD)
_PRINTERS = frozenset({b"echo", b"printf", b"yes"})


def command_secrets(scan: IndexedText) -> Iterator[Span]:
    text = scan.text
    for word in scan.words & _PROGRAMS:
        for at in scan.word_places(word):
            yield from _given_to(text, at, word)
    if "|" in text:
        yield from _piped_passwords(scan)
    if " -p " in text or " -P " in text:
        yield from _passwords_after_users(text)
    if "<<" in text:
        yield from _heredoc_passwords(text)


def _piped_passwords(scan: IndexedText) -> Iterator[Span]:
    for word in scan.words & _PRINTERS:
        for at in scan.word_places(word):
            if piped := pattern(_PIPED).match(scan.text, at):
                yield from _input_lines(scan.text, piped.end())


def _passwords_after_users(text: str) -> Iterator[Span]:
    for user in pattern(_AFTER_A_USER).finditer(text):
        if (value := _word_at(text, user.end())) and is_distinctive(value.value):
            yield value.span


def _heredoc_passwords(text: str) -> Iterator[Span]:
    for heredoc in pattern(_HEREDOC).finditer(text):
        if pattern(_READS_A_PASSWORD).search(text, line_start(text, heredoc.start(), 200), heredoc.end()):
            yield from _input_lines(text, heredoc.end())


def _given_to(text: str, at: int, word: bytes) -> Iterator[Span]:
    """Yields the passwords in the arguments of the program whose name starts at `at`."""
    for program, prefix in _BY_WORD[word]:
        end = at + len(program)
        if text[end : end + 1] not in " \"'-_." or not (match := pattern(prefix).match(text, end)):
            continue
        if value := _word_at(text, match.end()):
            start, end = value.span
            if program in ("sqlplus", "expdp", "impdp", "rman") and "@" in value.value:
                end = start + value.value.rindex("@")
            end -= 2 * value.value.endswith(("\\r", "\\n"))
            if _is_password(text[start:end], is_sure=value.is_quoted or _is_clearly_a_command(text, at, program)):
                yield start, end
    stores = _STORES_PAIRS.get(word.decode())
    if stores and (command := pattern(rf"{stores}(?:\\\n|[^\n]){{0,600}}").match(text, at + len(word))):
        for pair in pattern(r"""(?: |--from-literal[= ])["']?\w[\w.-]{0,80}=""").finditer(text, *command.span()):
            if (value := _word_at(text, pair.end())) and is_distinctive(value.value):
                yield value.span


def _is_clearly_a_command(text: str, at: int, program: str) -> bool:
    """Tells a program from an ordinary word of the same spelling."""
    if program == "login":
        return bool(pattern(_LOGIN_PROGRAM).search(text, max(0, at - 10), at))
    return program not in ("net", "vault", "secrets")


def _word_at(text: str, at: int) -> Literal | None:
    """Returns the shell word at `at`, or the rest of the quoted word that `at` is inside."""
    opener = next((first for first in text[max(0, at - 200) : at].rpartition(" ")[2][:1] if first in "\"'"), "")
    if opener and (rest := pattern(rf"[^{opener}\n]{{1,200}}(?={opener})").match(text, at)):
        return Literal(rest[0], rest.span(), True)
    if quoted := quoted_at(text, at):
        return quoted
    bare = pattern(_BARE).match(text, at)
    return Literal(bare[0], bare.span(), False) if bare else None


def _is_password(value: str, is_sure: bool) -> bool:
    if pattern(_FLAG_OR_BLANK).fullmatch(value) and not is_mixed(value):
        return False
    return is_distinctive(value) or (is_sure and is_secret_value(value, Strength.PASSWORD))


def _input_lines(text: str, at: int) -> Iterator[Span]:
    """Yields the passwords in a program's input.

    It may repeat one on a second line, or put `user:` before it for `chpasswd`.
    """
    if not (value := _word_at(text, at)):
        return
    takes_user = "chpasswd" in text[max(0, at - 40) : value.span[1] + 80]
    for line in pattern(r"(?:\\n|(?!))*+((?:(?!\\n).)+)").finditer(text, *value.span):
        start, end = line.span(1)
        start += line[1].find(":") + 1 if takes_user else 0
        if _is_password(text[start:end], is_sure=True):
            yield start, end
