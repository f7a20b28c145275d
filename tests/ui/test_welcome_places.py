"""The first screen's list of places stays short, however many places the agents have."""

from types import SimpleNamespace

from codeagent_eval.sources.registry import READERS
from codeagent_eval.sources.scan import usual_locations
from codeagent_eval.ui.shared.welcome import _places


def test_each_agent_has_one_row_and_places_that_exist_come_first():
    locations = usual_locations()
    found = [location for location in locations if location.agent == "cline"][-1:]
    rows = _places(SimpleNamespace(locations=locations, found=found, problems={}))
    assert sorted(row[0].text for row in rows) == sorted(each.name for each in READERS.values() if each.locations())
    assert (rows[0][0].text, rows[0][2].text) == ("Cline", "no sessions")
