"""The value of an explicit secret name is hidden unless it is clearly a reference, type, message or placeholder."""

import random
import string

import pytest

from codeagent_eval.core.redaction import redact
from codeagent_eval.core.redaction.scrubbing import Scrubber
from tests.support.security import PROJECT, bash
from tests.support.sessions import agent, call, session, user

SYNTAXES = [
    "password: §",
    "password=§",
    "  db.password = §  # live",
    "api_key: §",
    "token: §",
    'SECRET_KEY = "§"',
    "export DB_PASSWORD='§'",
    "export DB_PASSWORD_ADMIN=§",
    "export API_TOKEN_GITLAB=§",
    "export MAPS_KEY=§",
    "PASS=§",
    "Server=db;Pwd=§;",
    "INFO user=al password=§ host=db",
    "curl -H 'X-Api-Key: §' localhost",
    "Authorization: Bearer §",
    "mysql -p§ shop",
    "deploy --password § now",
    "docker login -u al -p § registry.test",
    "- name: DB_PASSWORD\n  value: §",
]
ALPHABETS = {
    "letters": string.ascii_letters,
    "lower case": string.ascii_lowercase,
    "upper case": string.ascii_uppercase,
    "digits": string.digits,
    "base64": string.ascii_letters + string.digits + "+/",
}


def is_masked_whole(syntax, secret):
    before, after = syntax.split("§")
    return redact(before + secret + after).startswith(f"{before}[REDACTED]{after[:1]}")


def misses(secret):
    return [syntax for syntax in SYNTAXES if not is_masked_whole(syntax, secret)]


@pytest.mark.parametrize("alphabet", ALPHABETS.values(), ids=ALPHABETS)
def test_a_random_value_goes(alphabet):
    chance = random.Random(1)
    secrets = ["".join(chance.choices(alphabet, k=chance.choice([12, 16, 20, 40]))) for _ in range(60)]
    assert {secret: missed for secret in secrets if (missed := misses(secret))} == {}


def test_a_key_that_django_generates_goes():
    chance = random.Random(1)
    for _ in range(200):
        secret = "".join(chance.choices(string.ascii_lowercase + string.digits + "!@#$%^&*(-_=+)", k=50))
        assert redact(f"SECRET_KEY = '{secret}'") == "SECRET_KEY = '[REDACTED]'"
        assert secret[-10:] not in redact(f"password: {secret}")


@pytest.mark.parametrize(
    "secret",
    ["sunflower", "MyPassword", "rootPassword", "TOPSECRETPASS", "Hello.World", "p@ssw0rd.one", "$UPER2024", "red_fox"],
)
def test_a_value_that_a_person_chose_goes(secret):
    assert misses(secret) == []


@pytest.mark.parametrize(
    "secret",
    ["The cat is on the blue roof", "$ummer_time", "/8fK2xQp9z", "<9fK2xQp7z", "Tr0ub***4dor", "a8f(x!2k=9z)q${w}7"],
)
def test_a_quoted_password_goes_although_it_resembles_something_else(secret):
    assert redact(f'PASSPHRASE = "{secret}"') == 'PASSPHRASE = "[REDACTED]"'


@pytest.mark.parametrize(
    "text",
    [
        'password = request.form["x"]',
        "password = user.password",
        "password = hashed_password",
        "const token = accessToken",
        "self.password = secret_value",
        "token: string",
        "privateKey: Uint8Array",
        'headers["Authorization"] = f"Bearer {api_key}"',
        'PASSWORD="$DB_PASSWORD" TOKEN=$(cat token.txt) SECRET="${PREFIX}-suffix"',
        'SECRET_KEY = "/run/secrets/django"',
        'password: "Must be at least 8 characters"',
        "Authorization: Bearer <token>",
        "PASS: TestLogin",
        "deploy --password PASSWORD",
    ],
)
def test_a_clear_reference_type_message_or_placeholder_stays(text):
    assert redact(text) == text


@pytest.mark.parametrize("name", [".env.public-api", "public.env", ".env.defaults", ".env.mock"])
def test_only_a_clear_template_is_exempt_among_secrets_files(name):
    output = "PARTNER=plum-orbit"
    for shown in (call("Read", output=output, file_path=f"{PROJECT}/{name}"), bash(f"cat {name}", output)):
        assert Scrubber(session(user(), agent("", shown))).whole_call(shown).output == "PARTNER=[REDACTED]"
