import json
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from boards.jobfiles.private_paths import private_values
from boards.jobfiles.secrets import Secrets
from redaction.keys import REACH
from redaction.named import secrets_named_in

# Built from pieces, so that no scanner takes this file for a leak.
BODY = "Zq7" * 13
KEYS = [
    *(prefix + BODY for prefix in ("sk-", "sk-ant-api03-", "sk-proj-", "sk-or-v1-", "ghp_", "hf_", "gsk_", "xai-")),
    *(prefix + BODY for prefix in ("AIza", "github_pat_", "xoxb-", "hbs_", "sk_live_")),
    "AKIA" + "Q7" * 8,
    f"eyJ{BODY}.eyJ{BODY}.{BODY}",
    "-----BEGIN RSA " + f"PRIVATE KEY-----\n{BODY}\n{BODY}\nAb==",
]


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize("before", ["", "KEY: ", '"', "\\n", "%20", "\x1b[0m", "\x1b[K", "\x1b(B", "\x1b[?2004l"])
def test_key_shaped_strings_are_hidden(key, before):
    assert Secrets().hide(f"{before}{key} next").endswith(f"{before[1:]}[REDACTED] next")


@pytest.mark.parametrize(
    "harmless",
    [
        "task-with-a-rather-long-name-00001__aB3dE5f",
        'class="sk-toggleable__label-arrow-down"',
        "sha256:" + "ab12" * 16,
        "OPENAI_API_KEY=${OPENAI_API_KEY} sk-a****xyz",
        "https://example.org:8443/a@b",
    ],
)
def test_what_only_resembles_a_key_is_left(harmless):
    assert Secrets().hide(harmless) == harmless


def test_credentials_are_hidden_by_their_context():
    text = f"git clone https://me:hunter2@example.org/x; Authorization: Bearer {BODY}; MY_API_KEY={BODY}"
    hidden = "git clone https://[REDACTED]@example.org/x; Authorization: Bearer [REDACTED]; MY_API_KEY=[REDACTED]"
    assert Secrets().hide(text) == hidden


@pytest.mark.parametrize(
    ("document", "found"),
    [
        ({"agent": {"env": {"MY_TOKEN": "12345678", "HOME": "/home/somebody"}}}, {"12345678": "MY_TOKEN"}),
        ({"agents": [{"kwargs": {"llm": {"api_key": "long enough"}}}]}, {"long enough": "api_key"}),
        ({"kwargs": {"credentials": {"id": "long enough"}}}, {"long enough": "credentials"}),
        ({"kwargs": {"config": '{"password": "long enough"}'}}, {"long enough": "password"}),
        ({"env": {"A_KEY": "${A_KEY:-long enough}"}}, {"long enough": "A_KEY"}),
        ({"invocation": ["run", "--ae", "A_KEY=long=enough"]}, {"long=enough": "A_KEY"}),
        ({"invocation": ["run", "--ak=api_key=long enough"]}, {"long enough": "api_key"}),
        ({"invocation": ["run", "--api-key", "long enough"]}, {"long enough": "--api-key"}),
        ({"env": {"A_KEY": "1234567", "B_KEY": "${B_KEY_NAME}", "C_KEY": "abcd****xyz", "D_KEY": "[REDACTED]"}}, {}),
        ({"kwargs": {"password": 90817263, "token_budget": 10000000}}, {"90817263": "password"}),
        ({"kwargs": {"env": ["MY_API_KEY=long enough", "HOME=/home/somebody"]}}, {"long enough": "MY_API_KEY"}),
        ({"mcp_servers": [{"args": ["--api-key", "long enough"]}]}, {"long enough": "--api-key"}),
        ({"kwargs": {"tokenizer": "Qwen/Qwen3-32B", "author": "long enough"}}, {}),
        ({"env": {"MAX_TOKENS": "10000000"}, "model_api_key_name": "OPENAI_API_KEY"}, {}),
    ],
)
def test_secrets_are_found_by_their_names(document, found):
    assert secrets_named_in(document) == found


def test_a_value_is_hidden_however_it_is_escaped():
    value = 'pä"ss/wo rd\\1'
    for text in (value, json.dumps(value)[1:-1], json.dumps(json.dumps(value))[3:-3], quote(value, safe="")):
        assert Secrets([value]).hide(f"<{text}>") == "<[REDACTED]>"


def test_a_long_value_is_hidden_whole():
    value = "".join(f"{i:04}" for i in range(700))
    assert Secrets([value]).hide(f"<{value}>") == "<[REDACTED]>"


def test_a_cut_shows_no_part_of_a_secret():
    assert Secrets(["open sesame"]).hide("say open sesame", 8) == "say [REDACTED]"
    assert Secrets().hide(f"say {KEYS[0]}", 12) == "say [REDACTED]"


@given(st.integers(REACH - 100, REACH + 100), st.integers(1000, 3 * REACH))
def test_a_stream_is_hidden_wherever_its_chunks_end(padding, chunk):
    secrets = Secrets(["open sesame"])
    text = f"{KEYS[1]} open sesame Bearer {BODY} {'.' * padding}" * 4
    chunks = (text[start : start + chunk].encode() for start in range(0, len(text), chunk))
    assert b"".join(secrets.hide_stream(chunks)).decode() == secrets.hide(text)
    assert secrets.hide(text).count("[REDACTED]") == 12


def test_a_registrys_credentials_and_local_paths_are_private():
    datasets = [{"registry_url": "https://me:hunter2two@example.org/r.json?sig=abcdef"}, {"path": "/home/me/tasks"}]
    assert set(private_values({"datasets": datasets})) == {
        "me:hunter2two@",
        "hunter2two",
        "sig=abcdef",
        "/home/me/tasks",
    }


@pytest.mark.parametrize(
    ("key", "place", "private"),
    [
        ("repo", "bob:s3cretpassw0rd@git.example/org/x", "s3cret"),
        ("repo", "https://acme-research@git.example/acme-research/x", "research@"),
        ("registry_url", "https://example.org/registry.json?sig=abc", "abc"),
        ("registry_path", "clients/acme-secret/registry.json", "acme-secret"),
    ],
)
def test_private_parts_are_hidden_where_they_stand(key, place, private):
    secrets = Secrets(private_values({"datasets": [{key: place}]}))
    assert private not in secrets.hide(place)
    assert secrets.hide("acme-research/m1") == "acme-research/m1"


@pytest.mark.parametrize(
    "text", ["https://{}@host/t.git", "https://h/v1?api_key={}&a=b", '"MY_API_KEY": "{}"', "A_TOKEN: {}"]
)
def test_a_key_of_no_known_shape_is_hidden_by_its_place(text):
    assert Secrets().hide(text.format("ab12" * 8)) == text.format("[REDACTED]")


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize("before", ["SET", "value", "0", "20261229", "3f9a" * 10, "echo -n done"])
def test_a_key_directly_after_a_word_or_number_is_hidden(key, before):
    key = key.replace("Q7" * 8, "Q7RSTUVWXYZ23456").replace(BODY, "aB3dE5fG7hJ9k" * 3)
    assert Secrets().hide(f"{before}{key} next") == f"{before}[REDACTED] next"


@pytest.mark.parametrize(
    "harmless",
    [
        "task-" + "3f9a0c1d" * 4,
        "disk-admin-report-for-the-second-quarter-of-the-year-2026",
        "task-admin-dashboard__aB3dE5f",
        "AAAAAKIA" + "A" * 16,
        "aB3dE5fG7hJ9" * 9 + "sk-" + "aB3dE5fG7hJ9" * 9,
        "aB3dE5fG7hJ9" * 9 + "-hf_" + "aB3dE5fG7hJ9" * 9,
    ],
)
def test_the_start_of_a_key_inside_a_name_or_base64_is_left(harmless):
    assert Secrets().hide(harmless) == harmless


@pytest.mark.parametrize(
    "command",
    [
        "curl -u admin:{} https://example.org",
        "curl -sSu 'me@example.org:{}' https://example.org",
        'curl https://example.org \\\n  --user "admin:{}"',
        "curl --proxy-user=me:{} x",
        "wget --password={} x",
        "tool --db-password {} --verbose",
        "tool --password '{}'",
        "sshpass -p {} ssh -p 22 host",
        "mysql -u root -p{} db",
        "docker login -u me -p {}",
        "redis-cli -h db -a {}",
        "PGPASSWORD={} psql",
        "openssl enc -pass pass:{}",
        "curl.exe -H 'a | b; c' -u me:{}",
        "tool --db_password={}",
        "java -Ddb.password={} -jar x",
        "tool -password {}",
        "docker login -p{}",
        "echo {} | sudo -S ls",
        "echo '{}' | docker login -u me --password-stdin",
    ],
)
@pytest.mark.parametrize("password", ["hunter2", "correcthorse", "p@ss!w0rd"])
def test_a_password_given_to_a_command_is_hidden(command, password):
    for form in (str, lambda text: json.dumps(f"ls\n{text}")):
        assert Secrets().hide(form(command.format(password))) == form(command.format("[REDACTED]"))


def test_a_password_in_a_list_of_arguments_is_hidden():
    for words in (["curl", "-u", "me:{}"], ["tool", "--password", "{}"], ["sshpass", "-p", "{}"], ["mysql", "-p{}"]):
        for text in (json.dumps(words), json.dumps(words, indent=4)):
            assert Secrets().hide(text.format("hunter2")) == text.format("[REDACTED]")


@pytest.mark.parametrize("word", ["claude", "data", "a", "llama"])
def test_a_providers_key_is_hidden_even_where_it_completes_a_word(word):
    assert Secrets().hide(f"model={word}{KEYS[1]}") == f"model={word}[REDACTED]"


@pytest.mark.parametrize(
    "harmless",
    [
        "docker run -u 1000:1000 -p 80:80 image",
        "curl x\ndocker run -u app:staff image",
        'curl -u "$USER:$PASSWORD" x',
        "adduser --disabled-password agent; pg_dump --no-password mydb; play --ask-pass site.yml --first-pass=true",
        "docker run --name mongo -p 27017:27017 mongo",
        "find / -name mysql -print",
        "cd /app/login ; mkdir -p src/pages",
        '[{"c": "mysql -u root -p"}, {"A":"--password","B":"x"}]',
        "mkdir -p out && mysql -u root -p db",
        "docker login --password-stdin -u me",
        "usage: tool [--password PASSWORD]; the --password option is required",
        'parser.add_argument("--password", required=True)',
        "HF_TOKEN: \\n/root/.cache/huggingface",
    ],
)
def test_other_flags_and_placeholders_stay(harmless):
    assert Secrets().hide(harmless) == harmless


pieces = st.sampled_from(
    [
        *(KEYS[1], KEYS[-1], "open sesame", "\n", '"', "'", "\\", " ", "TOKEN: ", "://a:b", "@", "password=", "token"),
        *("mysql -p", "--password", "--password=", "curl -u a:", "sshpass -p", "PGPASSWORD=", "A_SECRET=", "Bearer "),
    ]
)
texts = st.lists(pieces, max_size=4).map("".join)
documents = st.recursive(
    texts | st.sampled_from([1, None, True]),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["a", "password", "token"]), inner),
)


def shape_of(value):
    if isinstance(value, dict):
        return {key: shape_of(each) for key, each in value.items()}
    return list(map(shape_of, value)) if isinstance(value, list) else "" if isinstance(value, str) else value


@given(documents, st.sampled_from([{}, {"indent": 2}, {"separators": (",", ":")}]))
def test_fuzzing_json_keeps_its_shape(document, style):
    assert shape_of(json.loads(Secrets(["nopen sesame"]).hide(json.dumps(document, **style)))) == shape_of(document)
