"""Secrets as terminals, logs and login files really print them."""

import json
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from boards.jobfiles.secrets import Secrets
from redaction.named import placeholders_in, secrets_named_in
from redaction.printed import printed_secrets

# Built from pieces, so that no scanner takes this file for a leak.
VALUE = "aB3dE5fG7hJ9" + "kL1mN2pQ4rS6" + "tU8vW0xY2zC4"
KEY = "sk-ant-api03-" + VALUE + VALUE[::-1]
COMMIT, DIGEST = "3f9a" * 10, "7c1e" * 16
GAPS = {
    "wrapped": "\n",
    "wrapped by a terminal": "\r\n",
    "wrapped in a box": " │\n│ ",
    "continued in a shell": "\\\n",
    "coloured by grep": "\x1b[m\x1b[K",
    "cut between two asciinema events": '"]\n[12.5, "o", "',
}


def shows_part(text, secret):
    return any(secret[start : start + 6] in text for start in range(len(secret) - 5))


@pytest.mark.parametrize("gap", GAPS)
@pytest.mark.parametrize("cut", [2, 7, 20, 45, 78])
def test_a_key_is_hidden_whole_wherever_it_is_broken(gap, cut):
    hidden = Secrets().hide(f"key {KEY[:cut]}{GAPS[gap]}{KEY[cut:]}\nNext line")
    assert hidden == "key [REDACTED]\nNext line"


@given(st.integers(8, 80), st.booleans())
def test_a_known_value_is_hidden_at_any_width_also_inside_json(width, as_json):
    text = "\n".join(textwrap.wrap(f"PASS_PHRASE is correct-horse-battery-staple {KEY}".replace(" ", "~"), width))
    hidden = Secrets(["correct-horse-battery-staple", KEY]).hide(json.dumps(text) if as_json else text)
    joined = (json.loads(hidden) if as_json else hidden).replace("\n", "")
    assert joined == "PASS_PHRASE~is~[REDACTED]~[REDACTED]"


def test_grep_colours_the_start_of_a_key():
    line = f"KEY \x1b[01;31m\x1b[Ksk-ant\x1b[m\x1b[K{KEY[6:]}\n"
    for text in (line, json.dumps(line), json.dumps(json.dumps(line))):
        assert not shows_part(Secrets().hide(text), VALUE)


@pytest.mark.parametrize("following", [COMMIT, "root@4f2a9c:/app# ls", "PATH=/usr/bin", "Done", "OTHER_VAR2=x"])
def test_the_line_after_a_key_stays(following):
    assert Secrets().hide(f"{KEY}\n{following}") == f"[REDACTED]\n{following}"


@pytest.mark.parametrize(
    "text",
    [
        "x-api-key: {}",
        "headers={{'x-api-key': '{}'}}",
        "[(b'x-api-key', b'{}')]",
        'curl -H "api-key:{}"',
        "litellm.completion(api_key='{}')",
        "api_key={} model=x",
        "Ocp-Apim-Subscription-Key: {}",
        "tool --api-key {}",
        '{{"access_token": "{}"}}',
        '{{"refreshToken":"{}"}}',
        '{{\\"apiKey\\": \\"{}\\"}}',
        '{{"auths": {{"r": {{"auth": "{}"}}}}}}',
        "  oauth_token: {}",
        'client_secret = "{}"',
        "//r.example/:_authToken={}",
        "machine h login me password {}",
    ],
)
def test_a_value_is_hidden_by_the_name_before_it(text):
    assert Secrets().hide(text.format(VALUE)) == text.format("[REDACTED]")


@pytest.mark.parametrize("prefix", ["glpat-", "sq0csp-" + VALUE[:7]])
def test_the_rules_of_detect_secrets_apply(prefix):
    assert Secrets().hide(f"use {prefix}{VALUE} now") == "use [REDACTED] now"


@pytest.mark.parametrize(
    "harmless",
    [
        f"commit {COMMIT}\n{COMMIT[::-1]} Merge",
        f'"git_commit_id": "{COMMIT}", "digest": "sha256:{DIGEST}"',
        f'"key": "{DIGEST}", "cache_key": "{VALUE}", "next_page_token": "{VALUE}"',
        "api_key=os.environ.get('X')",
        "api_key = settings.OPENAI_API_KEY",
        "token = tokenizer.convert_ids_to_tokens",
        '"total_tokens": 123456789012',
        'password="${DB_PASSWORD}"',
    ],
)
def test_hashes_commit_ids_and_code_stay(harmless):
    assert Secrets().hide(harmless) == harmless


@pytest.mark.parametrize(
    ("settings", "secret"),
    [
        ({"env": {"ANTHROPIC_CUSTOM_HEADERS": "X-Team: a\nx-portkey-api-key: open-sesame"}}, "open-sesame"),
        ({"env": {"OTEL_HEADERS": "a=b,Authorization=Basic open-sesame"}}, "open-sesame"),
        ({"kwargs": {"extra": '{"X-Auth-Token": "open-sesame"}'}}, "open-sesame"),
        ({"env": {"DATABASE_URL": "postgres://me:open%40sesame@db/x"}}, "open@sesame"),
        ({"agent": {"model_name": "openai/https://me:open-sesame@llm.example/m"}}, "open-sesame"),
        ({"agent": {"model_name": "m?api_key=open-sesame"}}, "open-sesame"),
    ],
)
def test_a_secret_inside_another_setting_is_known_on_its_own(settings, secret):
    assert secret in secrets_named_in(settings)


@pytest.mark.parametrize(
    ("setting", "printed"),
    [
        ("${HOST_KEY}", f"A=1\nMY_KEY={VALUE}\n"),
        ("${HOST_KEY}", f'declare -x HOST_KEY="{VALUE}"\n'),
        ("${MY_KEY}", json.dumps({"env": {"MY_KEY": VALUE}})),
        ("${MY_KEY}", f"$ echo $MY_KEY\r\n{VALUE}\r\n"),
        ("[REDACTED]", f"$ printenv MY_KEY\n{VALUE}\n"),
        (f"{VALUE[:4]}****{VALUE[-3:]}", f"Using {VALUE}."),
    ],
)
def test_the_value_of_a_placeholder_is_learnt_from_where_it_is_printed(setting, printed):
    placeholders, data = placeholders_in({"env": {"MY_KEY": setting}}), printed.encode()
    for cut in (0, 9, 25):
        assert list(printed_secrets(placeholders, [data[:cut], data[cut:]])) == [VALUE]


def test_a_placeholder_for_something_harmless_teaches_nothing():
    placeholders = placeholders_in({"env": {"MODEL": "${MODEL}", "HOME": "${HOME}", "MY_KEY": "${MY_KEY}"}})
    assert printed_secrets(placeholders, [b"MODEL=claude-sonnet-4-5\nHOME=/home/somebody\nMY_KEY=${MY_KEY}\n"]) == {}


def test_harbors_mask_is_no_secret():
    config = {"agents": [{"env": {"ACME_API_KEY": "9f8e****1a0"}}]}
    assert printed_secrets(placeholders_in(config), [json.dumps(config).encode()]) == {}
