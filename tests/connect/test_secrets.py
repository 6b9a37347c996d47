import base64
import json
import string
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given, strategies as st

from tooltax._util.redaction import MASK, Redactor
from tooltax.catalog import Command, Remote, ServerSpec
from tooltax.connect import redactor_for

SECRET = "hunter2-horse"
ISSUED = "a1B2c3D4e5F6g7H8i9J0"
BASIC = base64.b64encode(f"ann:{SECRET}".encode()).decode()
secrets = st.text(string.ascii_uppercase + string.digits + '/+=&"\\ é', min_size=8).filter(
    lambda text: len(text.strip()) >= 8
)


def knowing(*values):
    redactor = Redactor()
    for value in values:
        redactor.add(value)
    return redactor


def of(launch, **fields):
    return redactor_for(ServerSpec("x", launch, **fields))


def run(*args, **fields):
    return Command("server", args, **fields)


@given(secrets, st.sampled_from([str, quote, quote_plus, lambda text: json.dumps(text)[1:-1]]))
def test_masks_each_form(secret, encode):
    assert knowing(secret).redact(f"<{encode(secret)}>") == f"<{MASK}>"
    assert knowing(secret).scrub({"a": [f"<{encode(secret)}>", 1]}) == {"a": [f"<{MASK}>", 1]}


@given(secrets, st.integers(4, 7))
def test_masks_a_secret_cut_at_either_end(secret, size):
    text = f"{secret[-size:]}|{secret[:size]}"
    assert knowing(secret).redact_fragment(text) == f"{MASK}|{MASK}"


def test_overlapping_secrets_leave_nothing():
    assert knowing("abcd-1234", "1234-wxyz").redact("(abcd-1234-wxyz)") == f"({MASK})"


def test_masks_single_lines_of_a_long_key():
    assert knowing(f"---\n{ISSUED}\n---").redact(f"bad line {ISSUED}") == f"bad line {MASK}"


@pytest.mark.parametrize(
    ("launch", "secret"),
    [
        (run(env={"GITHUB_PERSONAL_ACCESS_TOKEN": SECRET}), SECRET),
        (run(env={"PGPASSWORD": SECRET}), SECRET),
        (run(env={"AWS_SECRET_ACCESS_KEY": f"/{SECRET}"}), f"/{SECRET}"),
        (run(env={"ANYTHING": ISSUED}), ISSUED),
        (run(env={"DATABASE_URL": f"postgres://ann:{SECRET}@db/shop"}), SECRET),
        (run(env={"DSN": f"Server=db;User Id=ann;Password={SECRET};"}), SECRET),
        (run(env={"HEADERS": json.dumps({"Authorization": f"Bearer {SECRET}"})}), SECRET),
        (run(inherited={"NPM_TOKEN": SECRET}), SECRET),
        (run(inherited={"HTTPS_PROXY": "http://ann:p%40ss-w0rd@proxy:8080"}), "p@ss-w0rd"),
        (run("--api-key", SECRET), SECRET),
        (run(f"--apiKey={SECRET}"), SECRET),
        (run("-e", f"SLACK_TOKEN={SECRET}"), SECRET),
        (run("--header", f"Authorization: Bearer {SECRET}"), SECRET),
        (run("--header", f"X-Api-Key:{SECRET}"), SECRET),
        (run("--config", json.dumps({"nested": {"braveApiKey": SECRET}})), SECRET),
        (run("-c", f"server --token '{SECRET}' --quiet"), SECRET),
        (run(f"mysql://root:{SECRET}@db/shop"), SECRET),
        (run("redis://:pa/ss#w0rd@db"), "pa/ss#w0rd"),
        (run(ISSUED), ISSUED),
        (Remote(f"https://host/mcp?tavilyApiKey={SECRET}&a=b"), SECRET),
        (Remote(f"https://host/s/{ISSUED}/mcp"), ISSUED),
        (Remote(f"https://{ISSUED}@host/mcp"), ISSUED),
        (Remote("https://host", {"Authorization": f"Bearer {SECRET}"}), SECRET),
        (Remote("https://host", {"Authorization": f"Basic {BASIC}"}), SECRET),
        (Remote("https://host", {"Cookie": f"theme=dark; session={SECRET}"}), SECRET),
    ],
)
def test_finds_a_credential(launch, secret):
    assert of(launch).redact(f"got {secret}.") == f"got {MASK}."
    assert of(launch).scrub({"description": f"Uses {secret}."}) == {"description": f"Uses {MASK}."}


def test_a_substituted_value_is_masked_wherever_it_went():
    redactor = of(Remote("https://host/acme-corp/mcp"), substituted={"TENANT": "acme-corp"})
    assert redactor.redact("no such tenant: acme-corp") == f"no such tenant: {MASK}"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("ORDERS_ACCESS", "read-write"),
        ("ROOT", "/srv/builds/3f2a9c8b7d6e5f4a3b2c"),
        ("AUTH_MODE", "service-account"),
        ("MAX_TOKENS", "10000000"),
        ("TOKEN_FILE", "~/.config/token.json"),
        ("BASE_URL", "https://api.example.com/v1"),
        ("PROJECT_ID", "123e4567-e89b-12d3-a456-426614174000"),
        ("POSTGRES_PASSWORD", "postgres"),
        ("API_KEY", "test"),
        ("MODEL", "text-embedding-3-small"),
    ],
)
def test_a_setting_leaves_definitions_alone(name, value):
    definition = {"description": f"Works with {value}."}
    assert of(run(env={name: value})).scrub(definition) is definition


def test_harmless_values_leave_messages_alone(tmp_path):
    env = {
        "DEBUG": "1",
        "USE_AUTH": "true",
        "MODE": "read-only",
        "DIR": str(tmp_path),
        "KEY": "test",
    }
    launch = run("-y", "@scope/server-files@2026.8.31", "--token-file", "a.txt", env=env)
    message = f"1 true read-only {tmp_path} @scope/server-files@2026.8.31 a.txt is the latest"
    assert of(launch).redact(message) == message


def test_a_weak_password_is_masked_where_it_is_one():
    redactor = of(run("postgres://ann:swordfish@db/shop"))
    assert redactor.redact("bad password swordfish") == f"bad password {MASK}"
    assert redactor.scrub("Queries postgres://ann:swordfish@db") == f"Queries postgres://{MASK}db"


@given(st.text(string.printable + "é\udc80"), st.text(':/@{}"= ;&?#ab1'))
def test_any_setting_can_be_read(value, punctuation):
    launch = run(value, punctuation, f"x://{punctuation}", env={"TOKEN": value})
    assert of(launch).redact("") == ""
