"""The source archive, and the wheel that is built from it, on this environment's dependencies."""

import subprocess
import sys
import tarfile
import zipfile

import pytest

from tests.support.installed import ROOT, Installed

RUN_FROM_THE_WHEEL = """
import atexit, os, sys
site = sys.argv.pop(1)
sys.path.insert(0, site)
def check():
    ours = [module for name, module in sys.modules.items() if name.split(".")[0] == "codeagent_eval"]
    if not all(module.__file__.startswith(site) for module in ours):
        os._exit(99)
atexit.register(check)
from importlib.metadata import distributions
(wheel,) = distributions(path=[site])
wheel.entry_points["codeagent-eval"].load()()
"""


def build(target, source, output):
    command = [sys.executable, "-m", "hatchling", "build", "--target", target, "--directory", output]
    subprocess.run(command, cwd=source, check=True, capture_output=True)
    (made,) = output.iterdir()
    return made


def files_in(folder):
    return {each.relative_to(folder) for each in folder.rglob("*") if each.is_file() and each.suffix != ".pyc"}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    with tarfile.open(build("sdist", ROOT, tmp_path_factory.mktemp("sdist"))) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # Debian 12's Python has none
        archive.extractall(folder)
    (unpacked,) = folder.iterdir()
    return unpacked


@pytest.fixture(scope="module")
def site(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    with zipfile.ZipFile(build("wheel", source, tmp_path_factory.mktemp("wheel"))) as wheel:
        wheel.extractall(folder)
    return folder


def test_the_source_archive_holds_the_project_and_nothing_that_lies_beside_it(source):
    folders = {"codeagent_eval", "docs", "packaging", "resources", "tests"}
    files = {".gitignore", "CHANGELOG.md", "LICENSE", "PKG-INFO", "README.md", "pyproject.toml"}
    assert {each.name for each in source.iterdir()} == folders | files
    assert sum((source / each).stat().st_size for each in files_in(source)) < 15e6


def test_the_wheel_holds_every_module_and_resource(site):
    resources = {"resources" / each for each in files_in(ROOT / "resources")}
    assert files_in(site / "codeagent_eval") == files_in(ROOT / "codeagent_eval") | resources


def test_the_wheel_does_the_main_job_away_from_the_checkout(site):
    Installed(sys.executable, "-c", RUN_FROM_THE_WHEEL, site).do_the_main_job()
