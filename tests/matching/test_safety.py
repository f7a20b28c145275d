import os

import pytest

from tests.support.platforms import needs_posix_files, needs_posix_shell
from tests.support.shipping import AFTER

TAX = "src/tax.py"


def snapshot(folder):
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


@pytest.fixture
def trap(tmp_path):
    """A program that leaves a mark when it runs."""
    program = tmp_path / "trap.sh"
    program.write_text(f'#!/bin/sh\necho "$@" >> {tmp_path}/sprung\n')
    program.chmod(0o755)
    return program


@needs_posix_shell
def test_a_repository_is_left_untouched_and_nothing_that_it_names_is_run(shop, cli, trap, tmp_path):
    shop.fix_tax()
    shop.save(shop.create(shop.log("s2").user("Add the rates")))
    shop.commit("Tax", {TAX: AFTER, ".gitattributes": "* filter=trap diff=trap merge=trap\n"})
    signed = shop.git("cat-file", "commit", "HEAD").replace("\n\n", "\ngpgsig -----BEGIN PGP SIGNATURE-----\n x\n\n", 1)
    shop.git("update-ref", "HEAD", shop.git("hash-object", "-t", "commit", "-w", "--stdin", given=signed))
    shop.write({"README.md": "# Stashed\n"})
    shop.git("stash", "-q")
    shop.write({"README.md": "# Changed\n"})
    cli.sessions()
    shop.commit("Moves on")
    names = "core.fsmonitor core.pager core.editor core.sshCommand core.askPass core.alternateRefsCommand diff.external"
    names += " diff.trap.textconv diff.trap.command filter.trap.clean filter.trap.smudge filter.trap.process"
    for name in f"{names} gpg.program credential.helper pager.rev-list pager.worktree pager.diff-tree".split():
        shop.git("config", name, trap)
    shop.git("config", "log.showSignature", "true")
    for hook in ("post-index-change", "reference-transaction", "post-checkout", "pre-auto-gc"):
        (shop.path / ".git/hooks").mkdir(exist_ok=True)
        (shop.path / ".git/hooks" / hook).symlink_to(trap)
    before = snapshot(shop.path)
    assert {name: row["fate"] for name, row in cli.sessions().items()} == {"s1": "shipped", "s2": "discarded"}
    assert [shop.changes(name).fate for name in ("s1", "s2")] == ["shipped", "discarded"]
    assert snapshot(shop.path) == before
    assert not (tmp_path / "sprung").exists()
    os.system(f"git -C {shop.path} status > /dev/null 2>&1")
    assert (tmp_path / "sprung").exists()


@pytest.mark.parametrize("kept", ["blob:none", "tree:0"])
@needs_posix_shell
def test_a_partial_clone_fetches_nothing(shop, trap, tmp_path, kept):
    shop.commit("Tax", {TAX: AFTER})
    shop.commit("Other", {TAX: "print('all new')\n"})
    shop.git("config", "uploadpack.allowFilter", "true")
    clone = shop.clone(tmp_path / "clone", f"--filter={kept}")
    clone.git("config", "remote.origin.uploadpack", trap)
    clone.git("config", "protocol.file.allow", "always")
    shop.fix_tax(folder=clone.path)
    before = snapshot(clone.path)
    assert (shop.changes().fate, shop.changes().cause) == ("unknown", "partial")
    assert snapshot(clone.path) == before
    assert not (tmp_path / "sprung").exists()


def test_gits_own_variables_do_not_redirect_the_reading(shop, tmp_path, monkeypatch):
    shop.fix_tax()
    shop.commit("Tax", {TAX: AFTER})
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "nowhere"))
    assert shop.changes().fate == "shipped"


@needs_posix_files
def test_odd_names_stay_names_and_a_pipe_is_not_opened(shop):
    names = ["--output=x.py", ":(glob)*.py", "税 率.py", "pipe.py"]
    log = shop.log().user("Add them")
    texts = {name: f"value_of_file_{n} = compute_something({n})\n" for n, name in enumerate(names)}
    for name, text in texts.items():
        shop.create(log, name, text)
    shop.save(log)
    made = shop.commit("Odd", {name: texts[name] for name in names[:3]})
    os.mkfifo(shop.path / "pipe.py")
    assert shop.outcome() == ("shipped", [made], (4, 3, 3))


def test_a_secret_in_a_subject_is_masked(shop):
    shop.fix_tax()
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"
    shop.commit(f"Use {secret}", {TAX: AFTER})
    assert secret not in shop.changes().commits[0].subject


def test_a_secret_that_only_the_session_reveals_is_masked_in_a_subject(shop):
    log = shop.log().user("Tax").tool("Bash", "DB_PASSWORD=tangerine-otter-41", command="cat .env")
    shop.save(shop.edit(log))
    shop.commit("Try tangerine-otter-41", {TAX: AFTER})
    assert shop.changes().commits[0].subject == "Try [REDACTED]"
