"""Tests that a request which only runs commands with effects is not taken for an answer."""

import pytest

from tests.support.stories import edit, grade, green, run, task


def reading(*tasks):
    result = grade(*tasks)
    assert not result.outcome.docs_only
    return result.outcome.status, [request.verdict for request in result.requests]


@pytest.mark.parametrize(
    "command",
    [
        "rm -rf build",
        "find . -name '*.tmp' -delete",
        "kubectl apply -f k8s/",
        "npx wrangler deploy",
        "npm run db:migrate",
        "./deploy.sh prod",
        "uv run alembic upgrade head",
        "python manage.py migrate",
        "psql -c 'DELETE FROM carts WHERE id = 1'",
        "git push origin --delete old",
        "brew install jq",
        "grep -rl a src | xargs sed -i 's/a/b/'",
        "npx jscodeshift -t rename.js src",
    ],
)
def test_a_command_with_effects_is_work(command):
    assert reading(task(run(command), prompt="Go on")) == ("unverified", ["unverified"])
    assert reading(task(run(command, status="failed"), prompt="Go on")) == ("no_changes", ["answered"])


@pytest.mark.parametrize(
    "command",
    [
        "rm -rf /tmp/probe",
        "kubectl get deploy",
        "kubectl apply --dry-run=client -f k8s/",
        "npx prisma migrate status",
        "psql -c 'SELECT 1'",
        "grep deploy Makefile | jq .",
        "shasum deploy.sh",
    ],
)
def test_a_look_is_still_an_answer(command):
    assert reading(task(run(command), prompt="Go on")) == ("no_changes", ["answered"])


def test_only_a_check_after_the_operation_verifies_it():
    assert reading(task(run("alembic upgrade head"), green())) == ("verified", ["verified"])
    assert reading(task(green(), run("alembic upgrade head"))) == ("unverified", ["unverified"])


def test_deploying_checked_work_leaves_it_verified():
    assert reading(task(edit(), green(), run("npm run deploy"))) == ("verified", ["verified"])
