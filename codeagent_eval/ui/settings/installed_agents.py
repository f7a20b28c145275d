"""Offers the installed agents among the judge's providers."""

from codeagent_eval.core.config.settings import JudgeSettings
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.llm.agent_programs import PROGRAMS, program_of
from codeagent_eval.llm.installed.locating import locate
from codeagent_eval.llm.providers import Provider


def installed_presets(saved: JudgeSettings) -> dict[str, Provider]:
    """Returns a preset for each agent that is installed. The saved judge stays on offer even if it has gone."""
    return {
        program.id: Provider(
            program.id,
            tr("Your installed {program}", program=program.title),
            "/".join(filter(None, [program.id, program.default_model])),
        )
        for program in PROGRAMS.values()
        if program is program_of(saved.model) or locate(program)
    }
