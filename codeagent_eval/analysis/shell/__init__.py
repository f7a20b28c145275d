"""Turns a shell script into the commands that it runs. Quoted data and comments are never commands."""

from codeagent_eval.analysis.shell.command import Output, ShellCommand, program_name
from codeagent_eval.analysis.shell.parser import SHELLS, parse, shell_options

__all__ = ["SHELLS", "Output", "ShellCommand", "parse", "program_name", "shell_options"]
