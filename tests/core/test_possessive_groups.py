"""Before 3.11.5, as on Debian 12, a possessive group keeps what its last, failed turn had matched."""

import re
from pathlib import Path

import codeagent_eval

# A last alternative that always fails puts the position back.
UNGUARDED = re.compile(r"(?<!\|\(\?!\))(?<!\\)\)(?:[*+?]|\{\{?[\d,]+\}\}?)\+")


def test_every_possessive_group_ends_with_an_alternative_that_fails():
    assert UNGUARDED.search("(?:ab?c)*+")
    assert re.match("(?:ab?c|(?!))*+", "aca").span() == (0, 2)
    sources = Path(codeagent_eval.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if UNGUARDED.search(path.read_text(encoding="utf-8"))] == []
