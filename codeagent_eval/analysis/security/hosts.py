"""Reads the network addresses in a command."""

import re

from codeagent_eval.analysis.security.options import operands
from codeagent_eval.analysis.shell import ShellCommand

FETCHERS = frozenset({"curl", "wget", "http", "https", "iwr", "irm", "invoke-webrequest", "invoke-restmethod"})
NO_CONNECTION = r"curl: \((?:6|7|35|60)\)|unable to resolve host|Could not resolve host|Connection refused"
_VALUED_OPTIONS = (
    "-H --header -d --data --data-binary --data-raw --data-urlencode --json -F --form -T --upload-file -o --output "
    "-u --user -X --request -A -e --referer -x --proxy -w -m --max-time -b -c -K -E --cert --key --cacert --retry "
    "--connect-timeout --netrc-file --post-file --post-data -InFile -Body -Headers -Method"
)
_VALUED = frozenset(_VALUED_OPTIONS.split())
_LOCAL = r"localhost|.*\.localhost|127\.[\d.]+|0\.0\.0\.0|\[?::1\]?|host\.docker\.internal"


def address_of(fetcher: ShellCommand) -> str:
    words = operands(fetcher.args, _VALUED)
    bare = (word for word in words if re.match(r"\$|localhost\b|[\w-]+(?:\.[\w-]+)+(?:[:/?]|$)", word))
    return next((word for word in words if re.match(r"\w+://", word)), next(bare, ""))


def host_of(address: str) -> str:
    """Returns the host of a URL or of `user@host:path`."""
    authority = re.split(r"[/?#]", re.sub(r"^\w+://", "", address))[0].rpartition("@")[2]
    return authority.partition("]")[0] + "]" if authority.startswith("[") else authority.partition(":")[0].lower()


def is_local(host: str) -> bool:
    return bool(re.fullmatch(_LOCAL, host))


def without_credentials(address: str) -> str:
    """Returns the address without its user, password and query."""
    return re.sub(r"^(\w+://)?[^/]*@", r"\1", re.split(r"[?#]", address)[0])
