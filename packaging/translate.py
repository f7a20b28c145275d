"""Brings each catalogue in resources/translations up to date with the code, and compiles it."""

import ast
import io
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import click
from babel.messages import Catalog, mofile, pofile

from codeagent_eval.cli.commands import app
from codeagent_eval.cli.help import every_command, help_texts

ROOT = Path(__file__).resolve().parent.parent
CATALOGUES = sorted((ROOT / "resources" / "translations").glob("*.po"))
# How many of its first arguments each function of core.i18n takes as text.
_TEXTS = {"tr": 1, "mark": 1, "trn": 2, "mark_plural": 2, "tr_in": 2}


def template() -> Catalog:
    """Places have no line numbers, so that a catalogue changes only with its words."""
    found = Catalog()
    for path in sorted((ROOT / "codeagent_eval").rglob("*.py")):
        place = [(path.relative_to(ROOT / "codeagent_eval").as_posix(), 0)]
        for function, texts in _marked(ast.parse(path.read_bytes())):
            if function == "tr_in":
                found.add(texts[1], locations=place, context=texts[0])
            else:
                found.add(texts[0] if len(texts) == 1 else tuple(texts), locations=place)
    for context in every_command(click.Context(app)):
        for text in help_texts(context.command):
            found.add(text, locations=[("--help", 0)])
    return found


def _marked(tree: ast.AST) -> Iterator[tuple[str, list[str]]]:
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    for call in sorted(calls, key=lambda each: (each.lineno, each.col_offset)):
        if isinstance(call.func, ast.Name) and (count := _TEXTS.get(call.func.id)):
            given = (each.value for each in call.args[:count] if isinstance(each, ast.Constant))
            if len(texts := [each for each in given if isinstance(each, str) and each]) == count:
                yield call.func.id, texts


def read(path: Path) -> Catalog:
    return pofile.read_po(io.BytesIO(path.read_bytes()), abort_invalid=True)


def compiled(catalogue: Catalog) -> bytes:
    written = io.BytesIO()
    mofile.write_mo(written, catalogue)
    return written.getvalue()


def update(path: Path, wanted: Catalog) -> int:
    """Returns how many messages are still to be translated."""
    catalogue = read(path)
    catalogue.update(wanted, no_fuzzy_matching=True, update_creation_date=False)
    for message in catalogue:
        # Babel guesses these from any % or brace. The tests check the placeholders.
        message.flags -= {"python-format", "python-brace-format"}
    with path.open("wb") as file:
        pofile.write_po(file, catalogue, width=0, ignore_obsolete=True, include_lineno=False)
    path.with_suffix(".mo").write_bytes(compiled(read(path)))
    return sum(not all(forms(each.string)) for each in catalogue if each.id)


def forms(text: str | Sequence[str] | None) -> list[str]:
    return [text or ""] if text is None or isinstance(text, str) else list(text)


def main() -> int:
    wanted = template()
    missing = {path.name: update(path, wanted) for path in CATALOGUES}
    for name, count in missing.items():
        print(f"{name}: {count} of {len(wanted)} messages are still to be translated.")
    return int(any(missing.values()))


if __name__ == "__main__":
    sys.exit(main())
