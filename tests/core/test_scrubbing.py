import json
import pickle
import string

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeagent_eval.core.model.session import Subagent
from codeagent_eval.core.redaction.scrubbing import Scrubber
from codeagent_eval.core.redaction.secret_files import is_secrets_file, names_secrets_file
from codeagent_eval.grading.rules import grade_by_rules
from tests.support.sessions import NO_SPEND, agent, call, session, user

VALUE = "plum-Orbit-7741"  # no telling shape, and set under no telling name
ENV = f"DEBUG=true\nPORT=3000\nHOST=localhost\nSTAGE=development\nPARTNER={VALUE}\n"
ORDINARY = "It is true that development runs on localhost, port 3000: PORT=3000 npm start"


def bash(command, output="", status="ok"):
    return call("Bash", status, output, command=command)


def read(output, path="/shop/.env"):
    return call("Read", output=output, file_path=path)


def numbered(pattern):
    return "".join(pattern.format(n, line) for n, line in enumerate(ENV.splitlines(), 1))


def patch(*files):
    return "*** Begin Patch\n" + "".join(f"*** Update File: {path}\n@@\n{diff}\n" for path, diff in files)


def scrubber_of(*calls):
    return Scrubber(session(user(), agent("", *calls)))


SIGHTINGS = {
    "read": read(ENV),
    "arrows": read(numbered("{:6}→{}\n")),
    "tabs": read(numbered("{:6}\t{}\n")),
    "bars": read("<file>\n" + numbered("{:05}| {}\n") + "</file>"),
    "crlf and bom": read(f"\ufeffPARTNER={VALUE}\r\nA=1\r\n", "C:\\My Shop\\.ENV.local"),
    "export": read(f"export PARTNER='{VALUE}'", ".envrc"),
    "quotes and a comment": read(f'PARTNER = "{VALUE}" # live'),
    "commented out": read(f"# PARTNER={VALUE}"),
    "lower case": read(f"partner={VALUE}  # live"),
    "several lines": bash("cat .env; ls", f'CERT="first\n{VALUE}\nlast"\nREADME.md'),
    "escaped lines": read(f'CERT="first\\n{VALUE}\\nlast"'),
    "in a url": read(f"DATABASE_URL=postgres://shop:{VALUE}@db.internal/shop"),
    "cat": bash("cd /shop && cat .env", ENV),
    "cat -n": bash("cat -n .env.production 2>/dev/null || echo none", numbered("{:6}\t{}\n")),
    "glob": bash("cat .env*", ENV),
    "cut": bash("grep PARTNER .env | cut -d= -f2", VALUE),
    "grep -r": bash("grep -rn PARTNER .", f"./src/a.py:3:PARTNER\n./.env:5:PARTNER={VALUE}"),
    "grep's context": bash("rg -C1 STAGE --hidden", f"api/.env-5-PARTNER={VALUE}"),
    "coloured": bash("grep -r PARTNER", f"\x1b[35m.env\x1b[m:\x1b[31mPARTNER\x1b[m={VALUE}"),
    "search tool": call("Grep", output=f"/shop/.env:5:PARTNER={VALUE}", pattern="PARTNER"),
    "search in it": call("Grep", output=f"5:PARTNER={VALUE}", pattern="PARTNER", path=".env"),
    "search by file": call("grep", output=f"Found 1 matches\n/shop/.env:\n  Line 5: PARTNER={VALUE}", pattern="P"),
    "git diff": bash("git diff", f"diff --git a/.env b/.env\n--- a/.env\n+++ b/.env\n@@ -1 +1 @@\n-PARTNER={VALUE}"),
    "git show": bash("git show HEAD:.env", ENV),
    "as json": bash("cat .env", json.dumps({"returncode": 0, "output": ENV})),
    "unknown tool": call("mcp__files__read_text_file", output=ENV, path="/shop/.env"),
    "write": call("Write", file_path=".env", content=ENV),
    "edit": call("Edit", file_path=".env", old_string="PARTNER=", new_string=f"PARTNER={VALUE}"),
    "edit of the value": call("Edit", file_path=".env", old_string=VALUE, new_string="x"),
    "patch": call("apply_patch", input=patch(("a.py", "+x = 1"), (".env", f"+PARTNER={VALUE}"))),
    "patch in a shell": bash(f"apply_patch <<'EOF'\n{patch(('.env', f'+PARTNER={VALUE}'))}EOF"),
    "heredoc": bash(f"cat > .env <<'EOF'\n{ENV}EOF\nnpm start"),
    "tee": bash(f"cat <<EOF | sudo tee -a /etc/shop.env\npartner={VALUE}\nEOF"),
    "echo": bash(f'echo "PARTNER={VALUE}" >>.env'),
    "bare echo": bash(f"echo PARTNER={VALUE} >> .env"),
    "echo with quotes": bash(f"""echo 'PARTNER="{VALUE}"' >> .env"""),
    "printf": bash(f"printf 'A=1\\nPARTNER={VALUE}\\n' > .env"),
    "sed": bash(f"sed -i 's/^PARTNER=.*/PARTNER={VALUE}/' .env"),
    "as a list": call("shell", command=["bash", "-lc", f"echo PARTNER={VALUE} >> .env"]),
    "sourced": bash("source .env && echo $PARTNER", VALUE),
    "printed": bash('echo "token: $SHOP_TOKEN"', f"token: {VALUE}"),
    "exported": bash(f"export SHOP_TOKEN={VALUE}"),
    "environment": bash("env", f"HOME=/root\nSHOP_PASSWORD={VALUE}"),
    "printenv": bash("docker exec shop printenv | sort", f"HOME=/root\n{ENV}"),
    "one variable": bash("printenv PARTNER", f"{VALUE}\n"),
    "declared": bash("export -p", f'declare -x PARTNER="{VALUE}"'),
    "yaml": bash("cat config/secrets.yml", f"live:\n  partner: {VALUE}"),
    "json": read(json.dumps({"partner": VALUE, "n": 1}), "credentials.json"),
    "ini": bash("cat ~/.aws/credentials; whoami", f"[default]\npartner = {VALUE}\nroot"),
    "netrc": bash("cat ~/.netrc", f"machine a.test login me password {VALUE}"),
    "pgpass": bash("cat ~/.pgpass", f"db:5432:shop:me:{VALUE}"),
    "token file": bash(f"echo {VALUE} > ~/.vault-token"),
}


@pytest.mark.parametrize("sighting", SIGHTINGS.values(), ids=SIGHTINGS)
def test_a_value_goes_where_it_is_shown_and_where_it_comes_back(sighting):
    before = msgspec.json.encode(sighting)
    scrubber = scrubber_of(sighting)
    assert VALUE not in repr([scrubber.call(sighting), scrubber.whole_call(sighting)])
    assert scrubber.text(f"I used {VALUE}. {ORDINARY}") == f"I used [REDACTED]. {ORDINARY}"
    assert msgspec.json.encode(sighting) == before


@pytest.mark.parametrize(
    "made",
    [
        session(hidden_calls=[read(ENV)]),
        session(subagents=[Subagent(id="helper", calls=[read(ENV)])]),
        session(user(f"These are my settings:\n```\n{ENV}```")),
        session(user(f"Put `PARTNER={VALUE}` in .env, please")),
        session(user(f"The password is {VALUE}.")),
        session(user(f"数据库密码是{VALUE}，请连接")),
    ],
)
def test_values_are_learnt_from_the_whole_session(made):
    scrubber = pickle.loads(pickle.dumps(Scrubber(made)))
    assert scrubber.text(f"用{VALUE}登录. {ORDINARY}") == f"用[REDACTED]登录. {ORDINARY}"


def test_our_own_keys_go_whatever_their_shape(monkeypatch):
    monkeypatch.setenv("ZAI_API_KEY", f" {VALUE}\n")
    monkeypatch.setenv("HTTPS_PROXY", "http://me:swordfish@proxy.test")
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", "/etc/google.json")
    monkeypatch.setenv("EDITOR", "nano-2000")
    text = f"{VALUE} swordfish /etc/google.json nano-2000"
    assert Scrubber().text(text) == "[REDACTED] [REDACTED] /etc/google.json nano-2000"


def test_what_a_project_says_everywhere_stays():
    settings = (
        "APP_NAME=orders-api\nAWS_REGION=us-east-1\nAPI_URL=http://localhost:3000/api\nDATA=./var/data\nRETRY=30000\n"
        "POSTGRES_PASSWORD=postgres\nOPENAI_MODEL=gpt-4o-mini\nAPI_KEY=your_key_here\nTEAM=payments\nB=${HOME}\n"
    )
    text = "orders-api us-east-1 http://localhost:3000/api ./var/data 30000 postgres gpt-4o-mini payments ${HOME}"
    assert scrubber_of(read(settings)).text(text) == text


def test_a_plain_value_goes_after_its_name_and_a_plain_password_where_it_stands_alone():
    scrubber = scrubber_of(read("PIN=4821\nDB_PASSWORD=dragon"))
    assert scrubber.text("PIN=4821, line 4821") == "PIN=[REDACTED], line 4821"
    assert scrubber.text("dragon, snapdragon") == "[REDACTED], snapdragon"


@pytest.mark.parametrize("spelling", ['p@ss"w0$rd', "p%40ss%22w0%24rd", 'p@ss\\"w0$rd', 'p@ss\\"w0\\$rd'])
def test_a_value_goes_when_it_is_escaped(spelling):
    assert scrubber_of(read("PARTNER='p@ss\"w0$rd'")).text(f"use {spelling} now") == "use [REDACTED] now"


@pytest.mark.parametrize(
    ("mixed", "kept"),
    [
        (
            bash("cat .env app.py", f"{ENV}DEBUG = load()\nrun(\n    timeout=5,\n)"),
            "DEBUG = load()\nrun(\n    timeout=5",
        ),
        (bash("source .env && pytest", f"{ENV}E   KeyError: 'x'\nError: 1 failed"), "KeyError: 'x'\nError: 1 failed"),
        (bash("head .env Makefile", f"==> .env <==\n{ENV}\n==> Makefile <==\nCC=clang"), "CC=clang"),
        (bash("grep -r P .", f".env:PARTNER={VALUE}\nMakefile:PREFIX=/usr"), "Makefile:PREFIX=/usr"),
        (bash("cat .env", "cat: .env: No such file or directory", "failed"), "No such file"),
        (bash("ssh -i live.pem shop uptime", "load average: 0.1"), "load average: 0.1"),
        (bash("cat > a.py <<EOF\nload('.env')\nretries = 3\nEOF"), "retries = 3"),
        (bash("grep -rn process.env src", "src/a.js:1:mode: process.env.MODE"), "mode: process.env.MODE"),
        (bash("env", f"{ENV}USER=dev-07\nTERM=xterm-256color\nPYTHONPATH=a:b/c1"), "dev-07\nTERM=xterm-256color\nP"),
        (bash("env DEBUG=1 make", "TARGET=x86-linux-gnu"), "TARGET=x86-linux-gnu"),
        (read("PORT=8080", ".env.example"), "PORT=8080"),
        (call("Read", "failed", "File does not exist.", file_path=".env"), "File does not exist."),
    ],
)
def test_no_more_is_hidden_than_is_needed(mixed, kept):
    shown = "\n".join(scrubber_of(mixed).call(mixed))
    assert kept in shown
    assert VALUE not in shown


def test_a_patch_keeps_its_other_files():
    mixed = SIGHTINGS["patch"]
    expected = patch(("a.py", "+x = 1"), (".env", "+PARTNER=[REDACTED]"))
    assert scrubber_of(mixed).whole_call(mixed).arguments == {"input": expected}


def test_a_result_loses_even_the_start_of_a_value_and_keeps_its_ids():
    failing = [bash(f"./deploy {'v' * 77}+{VALUE}", "Error: no", "failed") for _ in range(3)]
    made = session(user(), agent("", read(ENV)), *(agent("", each) for each in failing), title=f"Try {VALUE}")
    made.native_id = made.steps[2].id = VALUE
    result = grade_by_rules(made, NO_SPEND)
    assert [each for each in result.findings if "plum-Orbit…" in each.message and VALUE not in each.message]
    cleaned = Scrubber(made).result(result)
    assert (cleaned.session_title, cleaned.session_id) == ("Try [REDACTED]", f"test:{VALUE}")
    assert [each.step_ids for each in cleaned.findings] == [each.step_ids for each in result.findings]
    assert "plum" not in repr(cleaned).replace(f"{VALUE}'", "")


def test_thousands_of_values_all_go():
    values = [f"v{n}-Orbit-{n * 7919}" for n in range(3000)]
    scrubber = scrubber_of(read("\n".join(f"N{n}={value}" for n, value in enumerate(values))))
    assert set(scrubber.text(" ".join(values)).split()) == {"[REDACTED]"}


def test_a_very_long_value_goes_whole():
    value = "".join(f"{n}Ab" for n in range(333))
    assert scrubber_of(read(f"BLOB={value}")).text(f"({value})") == "([REDACTED])"


@pytest.mark.parametrize("piece", ["a", "s/", "<<E ", '\\"', "…", "\n", "echo $.", "AB='x\n"])
def test_long_repetitive_text_keeps_no_secret_from_going(piece):
    """Each of these tempts a pattern to go back over the text, which at this size would take very long."""
    text = piece * (200_000 // len(piece))
    calls = read(f"{ENV}BLOB={text}"), bash(f"cat > .env <<E\n{text}", text), bash(f"sed -i {text} .env")
    assert scrubber_of(*calls).text(f"{text} {VALUE}").endswith(" [REDACTED]")


@pytest.mark.parametrize("path", [".env", "a/.env.local", ".env-prod", "live.env", "id_rsa", "/run/secrets/db"])
def test_secrets_files(path):
    assert is_secrets_file(path)
    assert names_secrets_file(f"cat '{path}' | wc")


@pytest.mark.parametrize("path", [".env.example", ".env.local.sample", "id_rsa.pub", "secrets.py", ".env/bin/pip"])
def test_other_files(path):
    assert not is_secrets_file(path)
    assert not names_secrets_file(f"cat {path} # not a secret")


@given(
    st.text(string.ascii_letters + string.digits + "!@%^&*()+/=:;,.-_", max_size=20), st.sampled_from(["", '"', "'"])
)
def test_any_password_goes(middle, quote):
    value = f"Zq7{middle}x9K"
    scrubber = scrubber_of(bash("cat .env && ls", f"DB_PASS={quote}{value}{quote}\r\nsrc"))
    assert scrubber.text(f"try {value} now") == "try [REDACTED] now"


@given(st.lists(st.sampled_from([*"\n\"'=:#\\ |<>-+A1", ".env", "cat ", "<<E", "AB=", "echo ", "s/"])).map("".join))
def test_odd_text_is_no_trouble(text):
    for each in (bash(text, text), read(text)):
        assert Scrubber(session(user(text), agent(text, each))).whole_call(each).id == each.id
