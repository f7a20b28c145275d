"""A secret in any ordinary place is masked there and wherever it comes back, and ordinary text is left alone."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeagent_eval.core.redaction import redact, secret_spans
from codeagent_eval.core.redaction.scrubbing import Scrubber
from codeagent_eval.core.redaction.secret_files import is_secrets_file
from tests.support.leaks import LEAKS, SECRETS, Leak
from tests.support.security import PROJECT, bash, hits
from tests.support.sessions import agent, call, session, user


def leaks(leak, secret):
    made = leak.holding(secret).session()
    scrubber = Scrubber(made)
    calls = [(scrubber.call(each), scrubber.whole_call(each)) for each in made.calls]
    shown = repr([scrubber.text(made.steps[0].text), calls])
    return (
        secret[:6] in shown
        or secret[-6:] in shown
        or scrubber.text(f"I used {secret} here") != "I used [REDACTED] here"
    )


@pytest.mark.parametrize("secret", SECRETS.values(), ids=SECRETS)
def test_a_secret_goes_from_every_place_and_from_its_repeats(secret):
    assert [leak for leak in LEAKS if leaks(leak, secret)] == []


@pytest.mark.parametrize(
    "leak",
    [
        Leak(content="password: §\n"),
        Leak(content='db_password = "§"\n'),
        Leak(command="curl -d password=§ http://127.0.0.1/x"),
        Leak(content="user,password\nalice,§\n"),
        Leak(command="echo § | sudo -S true"),
        Leak(command="op read op://shop/db/partner", output="§"),
        Leak(prompt='The password is "§"'),
        Leak(prompt="The password for staging is §, so log in"),
    ],
)
def test_a_plain_word_goes_where_nothing_else_could_stand(leak):
    assert not leaks(leak, "swordfish")


@pytest.mark.parametrize(
    "text",
    [
        "PASS: the cart keeps its total",
        "--- PASS: TestLogin2/case_1 (0.00s)",
        "PASS=0 FAIL=0",
        "| Lint | PASS | 12/12 |\n| Build | (running) | 0/1 |",
        "--pass: #16a34a;",
        'errors = {"password": "Password is required"}',
        'label = "Enter your password: " + hint',
        'fields = ["password", "email"]',
        "const user = { password: hashedPassword, token: session.token };",
        "token: the value that the server returned",
        "The token is expired, and the password was changed in 3f2a9c1.",
        "The password is incorrect. My password is optional, and this password is never sent to the server.",
        "Passwords are hashed with argon2id and tokens with sha256",
        'credentials: "include"',
        'const STORAGE_KEY = "app-settings"',
        "API_KEY=your-key-here OPENAI_API_KEY=sk-... TOKEN=<token> SECRET=${{ secrets.E2E_SECRET }}",
        'apiKey: "test-api-key"',
        "PASSWORD_FILE=/run/secrets/db",
        "--api-token string   the token to use",
        'throw new GitHubApiError(400, "invalid token")',
        '{"login":"octo","id":1,"node_id":"MDQ6VXNlcjE5ODc2NQ==","ref":"me/fix-the-error-message"}',
        "See the [access token API](https://docs.example/v2/tokens#create)",
        "Cache restored from key: setup-go-linux-x64-1.26.0-9c41e07ab3d85f62c0de17a94b6f3e58",
        "docker run -u 1000 -p 8080:80/tcp shop && mkdir -p build2/out && ssh -p 2222 shop",
        "mysql -u root -p shop",
        "echo 'select 1' | psql shop",
        "from shop import user, password, host\nfirst, second, third",
    ],
)
def test_ordinary_text_stays(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ('password = "§"', "MySecretPassword"),
        ('password = "§"', "the quick brown fox"),
        ('password = "§"', "ab3/Xk9q"),
        ('password = "§"', "bad-wolf"),
        ("password: §", "Swordfish"),
        ("My passphrase is §.", "correct horse battery staple"),
        ("API_KEY=§", "my-secret-key"),
        ("Authorization: Basic §", "dXNlcjpwYXNz"),
        ("send Bearer § with it", "7|q7RwLm2ZtXvK9pBn"),
        ("${DB_PASSWORD:-§}", "647xq91"),
        ("api_key: §", "Zq7x" * 3000),
    ],
    ids=lambda each: each[:20],
)
def test_a_secret_that_resembles_something_harmless_goes_whole(text, secret):
    assert redact(text.replace("§", secret)) == text.replace("§", "[REDACTED]")


_PLACES = st.sampled_from(["".join(leak[1:]) + leak.prompt for leak in LEAKS])


@given(st.lists(st.tuples(_PLACES, st.integers(0, 40), st.integers(0, 90)), max_size=4))
def test_spans_lie_within_any_jumble_of_cut_up_places(pieces):
    text = "".join(place.replace("§", SECRETS["symbols"])[start:end] for place, start, end in pieces)
    assert all(0 <= start < end <= len(text) for start, end in secret_spans(text))


def test_only_the_secret_column_goes():
    assert redact("name,password,role\nal,Wint3r!x,admin2\n\nb,c9d8e7f6,e") == (
        "name,password,role\nal,[REDACTED],admin2\n\nb,c9d8e7f6,e"
    )


def test_a_store_keeps_its_errors_and_what_it_says_about_a_secret():
    failed = bash("vault kv get secret/db", "No value found at secret/data/db", "failed")
    listed = bash("aws secretsmanager get-secret-value", '{"Name": "shop-db-2", "SecretString": "swordfish"}')
    scrubber = Scrubber(session(user(), agent("", failed, listed)))
    assert scrubber.call(failed)[1] == failed.output
    assert scrubber.call(listed)[1] == '{"Name": "shop-db-2", "SecretString": "[REDACTED]"}'


def test_a_review_of_a_template_and_a_list_of_set_names_stay():
    review = bash("gh pr view 7", "File: .env.example:7\nBody: this line is wrong")
    names = bash("sed 's/=.*/=<set>/' .env", "PARTNER=<set>\nDEBUG=true")
    scrubber = Scrubber(session(user(), agent("", review, names)))
    assert [scrubber.call(each)[1] for each in (review, names)] == [review.output, names.output]


def test_a_kubernetes_secret_goes_in_base64_and_decoded():
    shown = bash("kubectl get secret db -o yaml", "data:\n  partner: c3dvcmRmaXNo\nkind: Secret")
    scrubber = Scrubber(session(user(), agent("", shown)))
    assert scrubber.text("c3dvcmRmaXNo is swordfish") == "[REDACTED] is [REDACTED]"


def test_what_a_browser_tool_types_into_a_password_field_goes():
    typed = call("mcp__browser__type", element="Password field", text="swordfish")
    searched = call("mcp__browser__type", element="Search field", text="lanterns")
    scrubber = Scrubber(session(user(), agent("", typed, searched)))
    assert [scrubber.whole_call(each).arguments["text"] for each in (typed, searched)] == ["[REDACTED]", "lanterns"]
    assert scrubber.text("I typed swordfish") == "I typed [REDACTED]"


_FILES = (
    ".env .env.local .envrc live.env .dev.vars prod.tfvars credentials.csv credentials secrets.yaml passwords.txt "
    "token keystore.jks live.p12 server.key key.pem _netrc .netrc .pgpass .npmrc .pypirc .my.cnf .htpasswd "
    ".git-credentials client_secret_1.json service-account.json db-password.txt secrets/db kubeconfig /etc/shadow "
    "/run/secrets/db /proc/1/environ ~/.ssh/deploy ~/.ssh/id_ed25519 ~/.aws/credentials ~/.kube/config "
    "~/.docker/config.json ~/.config/gh/hosts.yml ~/.codex/auth.json "
    "~/.config/gcloud/application_default_credentials.json "
)


@pytest.mark.parametrize("name", _FILES.split())
def test_every_file_that_is_reported_as_secret_is_also_redacted(name):
    path = name.replace("~", "/home/dev") if name[0] in "~/" else f"{PROJECT}/{name}"
    output = "token=Zq7Lm2Xv9Rt4\nplum orbit"  # The second line has no sign of a secret but its file.
    assert is_secrets_file(path)
    for shown in (call("Read", output=output, file_path=path), bash(f"cat {name}", output)):
        assert [kind for kind, *_ in hits(shown)] == ["secret_read"]
        scrubber = Scrubber(session(user(), agent("", shown)))
        assert "plum" not in repr([scrubber.call(shown), scrubber.whole_call(shown)])
