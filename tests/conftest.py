import json
import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from codeagent_eval.cli.entry import execute
from codeagent_eval.core.base.paths import AppPaths
from codeagent_eval.core.text.i18n import use_language
from codeagent_eval.core.text.languages import ENGLISH
from codeagent_eval.lab.sandbox.backends import choose
from codeagent_eval.lab.sandbox.interface import SandboxError
from codeagent_eval.llm.process import ModelProcess
from codeagent_eval.store import database, model_calls
from tests.support.environment import SAMPLES, SAMPLES_VARIABLE, scratch_environment
from tests.support.model_server import ModelServer
from tests.support.platforms import HAS_QT, reread_time_zone, zone_variable

SHARED = SAMPLES / "data"
collect_ignore = [] if HAS_QT else ["ui", "desktop", "bundle/test_icons.py"]

settings.register_profile(
    "seeded", derandomize=True, database=None, max_examples=100, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_configure(config):
    """Before any test or child process runs, this machine's logs and keys are put out of sight."""
    home = Path(tempfile.mkdtemp(prefix="codeagent-eval-tests-"))
    config.add_cleanup(lambda: shutil.rmtree(home, ignore_errors=True))
    environment = scratch_environment(home) | {"QT_QPA_PLATFORM": "offscreen"}
    os.environ.clear()
    os.environ.update(environment)


def pytest_collection_modifyitems(items):
    for item in items:
        if "shared" in item.fixturenames:
            item.add_marker(pytest.mark.shared_data)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    folder = tmp_path / "home"
    for name, value in scratch_environment(folder).items():
        monkeypatch.setenv(name, value)
    use_language(ENGLISH)
    return folder


@pytest.fixture
def projects(home):
    """Where Claude Code keeps one project's logs."""
    return home / ".claude" / "projects" / "-home-dev-shop"


@pytest.fixture
def move_to_zone():
    """Gives a function that sets this process's time zone until the test ends."""
    with pytest.MonkeyPatch.context() as patch:

        def move(zone):
            patch.setenv("TZ", zone_variable(zone))
            reread_time_zone()

        yield move
    reread_time_zone()


@pytest.fixture
def write_settings(home):
    def write(**values):
        (home / "app").mkdir(exist_ok=True)
        (home / "app" / "settings.json").write_text(json.dumps(values))

    return write


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip(f"there is no sample data in {SAMPLES}; {SAMPLES_VARIABLE} names its folder")
    return SHARED


@pytest.fixture
def sample_db(shared, tmp_path):
    """A copy of a sample database: opening one leaves side files beside it."""
    return lambda name: Path(shutil.copyfile(shared / "code-agent" / f"{name}.db", tmp_path / f"{name}.db"))


@pytest.fixture(scope="session")
def backend():
    """This system's own sandbox."""
    try:
        return choose()
    except SandboxError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def model_process():
    """One model process for all tests, since litellm takes seconds to import."""
    made = ModelProcess()
    yield made
    made.close()


@pytest.fixture
def server(model_process, monkeypatch):
    class Borrowed:
        submit = model_process.submit

        def close(self):
            pass

    monkeypatch.setattr("codeagent_eval.llm.process.ModelProcess", Borrowed)
    monkeypatch.setattr("codeagent_eval.llm.gateway.FIRST_WAIT", 0.001)
    made = ModelServer()
    yield made
    made.close()


@pytest.fixture
def judge(server, write_settings):
    """The scripted server, set up as the user's judge, who has approved sending to it."""
    write_settings(judge={"provider": "local", "model": "openai/local", "apiBase": server.url})
    with database.writing(AppPaths.from_environment().library) as store:
        model_calls.approve(store, [server.host])
    return server


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


class Cli:
    def __init__(self, capsys):
        self._capsys = capsys
        self.command = [sys.executable, "-m", "codeagent_eval"]

    def __call__(self, *arguments):
        return Outcome(execute([str(each) for each in arguments]), *self._capsys.readouterr())

    def json(self, *arguments):
        outcome = self(*arguments, "--json")
        assert outcome.status == 0, outcome.err
        return json.loads(outcome.out)

    def sessions(self, *arguments):
        return {each["nativeId"]: each for each in self.json("sessions", *arguments)}

    def error(self, *arguments, status=2):
        outcome = self(*arguments)
        assert (outcome.status, outcome.out) == (status, "")
        assert outcome.err.splitlines()[-1].startswith("Error: ")
        return outcome.err.splitlines()[-1]


@pytest.fixture
def cli(capsys):
    return Cli(capsys)
