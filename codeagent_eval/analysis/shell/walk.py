"""Walks tree-sitter's tree of a script, and lists its commands in the order in which they run."""

from typing import TYPE_CHECKING

from codeagent_eval.analysis.shell.chain import CommandChain
from codeagent_eval.analysis.shell.command import ShellCommand
from codeagent_eval.analysis.shell.heredocs import Heredoc
from codeagent_eval.analysis.shell.quoting import unescaped, unescaped_in_quotes
from codeagent_eval.analysis.shell.tree import ScriptTree

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_CODE = 20_000
MAX_DEPTH = 40
_OPERATORS = {"&&": "&&", "||": "||", "|": "|", "|&": "|", "&": "&", ";": ";"}
_SIMPLE = frozenset({"command", "declaration_command", "unset_command", "variable_assignments"})
_BRANCHING = frozenset(
    {"if_statement", "while_statement", "for_statement", "c_style_for_statement", "case_statement", "negated_command"}
)
_GROUPS = _BRANCHING | {"subshell", "compound_statement"}
_SUBSTITUTIONS = ("command_substitution", "process_substitution")


class Walk(CommandChain):
    """Collects the commands of one syntax tree. Call `read` to get them."""

    def __init__(self, tree: ScriptTree, folder: str | None, heredocs: dict[str, Heredoc]) -> None:
        super().__init__(folder, heredocs)
        self._tree = tree

    def read(self) -> list[ShellCommand]:
        self._visit(self._tree.root, 0)
        if self.operator == "&" and self._last:
            self._last.is_guarded = True
        return self.commands

    def _visit(self, node: "Node", depth: int) -> None:
        kind = node.type
        if kind in _OPERATORS:
            self.operator = _OPERATORS[kind]
        elif kind in _SIMPLE or kind == "variable_assignment":
            self._command(node, [node] if kind == "variable_assignment" else node.children, depth)
        elif kind == "test_command":
            inner = self._inside(node, depth)[0]
            self.add(self._tree.text(node).split() or ["["]).substitutions = inner
        elif kind.endswith("_redirect"):
            self._redirect(node, depth)
        elif kind in _SUBSTITUTIONS:
            self._inside(node, depth)
        elif depth < MAX_DEPTH and kind != "comment":
            self._compound(node, kind, depth)

    def _compound(self, node: "Node", kind: str, depth: int) -> None:
        children = node.children
        tails = []
        while children and children[0].type in ("list", "redirected_statement", "pipeline"):  # chains nest leftwards
            tails.append(children[1:])
            children = children[0].children
        if children and children[0].type.endswith("_redirect"):
            self.add([":"])
        start = len(self.commands)
        folder = self._folder
        operator = self.operator
        for some in (children, *reversed(tails)):
            for child in some:
                self._visit(child, depth + 1)
        if kind == "function_definition":
            self._end_function(node, self.commands[start:])
        elif kind in _GROUPS:
            self._end_group(self.commands[start:], is_guarded=kind in _BRANCHING or operator == "||")
        if kind in ("subshell", "function_definition"):
            self._folder = folder

    def _end_function(self, node: "Node", body: list[ShellCommand]) -> None:
        name = node.child_by_field_name("name")
        for command in body:
            command.function = command.function or (self._tree.text(name) if name else "")
            command.is_guarded = True

    def _end_group(self, body: list[ShellCommand], *, is_guarded: bool) -> None:
        self._group = [command for command in body if not command.is_captured]
        for command in self._group:
            command.is_guarded |= is_guarded
        if self.operator != "&":
            self.operator = ";"

    def _command(self, node: "Node", parts: list["Node"], depth: int) -> None:
        words = []
        redirects = []
        inner = []
        expansions = []
        tildes = []
        for part in parts:
            kind = part.type
            if kind.endswith("_redirect"):
                redirects.append(part)
            elif kind != "comment":
                words.append(word := _unquoted(part, self._tree))
                if "$" in word or "(" in word or "`" in word:
                    commands, variables = self._inside(part, depth)
                    inner += commands
                    expansions += variables
                if word.startswith("~") and not self._tree.text(part).startswith("~"):
                    tildes.append(word)
        command = self.add(words)
        command.substitutions = inner
        command.expansions = expansions
        command.quoted_tildes = tildes
        command.is_doubtful = node.end_byte > self._tree.valid_until
        for redirect in redirects:
            self._redirect(redirect, depth)

    def _inside(self, node: "Node", depth: int) -> tuple[list[ShellCommand], list[str]]:
        """Returns the commands and variables that the shell expands in a word, and adds the commands to the list."""
        commands: list[ShellCommand] = []
        expansions = []
        pending = [node]
        while pending and depth < MAX_DEPTH:
            part = pending.pop()
            if part.type in _SUBSTITUTIONS:
                walk = Walk(self._tree, self._folder, self._heredocs)
                walk._compound(part, part.type, depth)
                commands += walk.commands
                continue
            if part.type in ("simple_expansion", "expansion"):
                expansions.append(self._tree.text(part).strip())
            pending += reversed(part.children)
        for command in commands:
            command.is_captured = True
        self.commands += commands
        return commands, expansions

    def _redirect(self, node: "Node", depth: int) -> None:
        """Applies a redirect to the last command, although the grammar attaches it to the whole chain before it."""
        command = self._last or self.add([":"])
        parts = node.children
        words = [_unquoted(part, self._tree) for part in parts if part.is_named and part.type != "file_descriptor"]
        if not words or node.type == "heredoc_redirect":  # Valid ones were cut out before.
            return
        if any("$" in word or "(" in word or "`" in word for word in words):
            self._expand(command, node, depth)
        sign = next((part.type for part in parts if not part.is_named), "")
        is_stderr = parts[0].type == "file_descriptor" and self._tree.text(parts[0]) != "1"
        command.args += words[1:]
        self.redirect(command, sign, words[0], is_stderr=is_stderr)
        if sign == "<" and words[0] in self._heredocs:
            self._add_commands_in(self._heredocs[words[0]], command, depth)

    def _expand(self, command: ShellCommand, node: "Node", depth: int) -> None:
        commands, expansions = self._inside(node, depth)
        command.substitutions += commands
        command.expansions += expansions

    def _add_commands_in(self, document: Heredoc, command: ShellCommand, depth: int) -> None:
        if document.runs_commands and len(document.text) < MAX_CODE // len(self._heredocs):
            tree = ScriptTree(f":<<__END__\n.{document.text}\n__END__")
            inner = Walk(tree, self._folder, {})._inside(tree.root, depth + 1)[0]
            command.substitutions += inner
            self.commands[-1:-1] = inner


def _unquoted(node: "Node", tree: ScriptTree) -> str:
    kind = node.type
    if kind in ("concatenation", "command_name", "variable_assignment"):
        return "".join(_unquoted(child, tree) for child in node.children)
    text = tree.text(node)
    if kind in ("raw_string", "ansi_c_string"):
        return text[text.find("'") + 1 : -1]
    if kind == "string":
        return unescaped_in_quotes(text[1:-1])
    return unescaped(text) if kind == "word" else text
