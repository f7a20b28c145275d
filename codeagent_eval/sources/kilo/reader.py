"""Says what sets Kilo apart from OpenCode, whose reader does the work."""

from codeagent_eval.core.model.instructions import SHARED_FILE, InstructionFiles
from codeagent_eval.sources.opencode.locations import KILO
from codeagent_eval.sources.opencode.reader import OpenCodeReader


class KiloReader(OpenCodeReader):
    agent = KILO
    name = "Kilo"
    places_in_a_home = (".local/share/kilo",)
    resume_command = "kilo --session"
    headless_command = "kilo run --auto"
    instruction_files = InstructionFiles(
        names=(SHARED_FILE, "CLAUDE.md", "CONTEXT.md"),
        also_loads=(".kilo/rules/*.md", ".kilocode/rules/*.md", ".kilocoderules"),
    )
