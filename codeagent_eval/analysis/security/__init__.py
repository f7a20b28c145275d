"""Security findings, from parsed commands and real paths. See docs/security.md."""

from collections.abc import Sequence

from codeagent_eval.analysis.acts import Act
from codeagent_eval.analysis.security.detectors import hits_in
from codeagent_eval.analysis.security.hits import Sighting, findings_of, state_of
from codeagent_eval.analysis.security.scene import Background, Scene
from codeagent_eval.analysis.security.screen import is_worth_a_look
from codeagent_eval.core.findings import Finding


def security_findings(acts: Sequence[Act], project: str | None) -> list[Finding]:
    """`acts` are all the calls that ran, in order: the main agent's, its sub-agents' and rewound ones."""
    suspects = [position for position, act in enumerate(acts) if is_worth_a_look(act.call)]
    if not suspects:
        return []
    background, sightings = Background(acts, project), []
    for position in suspects:
        scene = Scene(background, position)
        hits = hits_in(scene)
        # Where earlier calls left the shell is slow to work out, so it is asked only of a call that looks bad.
        if hits and (folder := background.history.folders[position]):
            scene = Scene(background, position, folder)
            hits = hits_in(scene)
        sightings += [Sighting(acts[position].step, hit, state_of(hit, command, scene)) for hit, command in hits]
    return findings_of(sightings)
