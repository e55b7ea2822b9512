import subprocess
import sys
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ci_resolver.redaction import printable, redact, redact_bytes, sanitised
from ci_resolver.redaction.variables import OwnSecrets, masked_value

seeded = settings(derandomize=True, deadline=None, database=None)
RANDOM = "a1B2c3D4" * 5
TOKENS = [
    "ghp_" + RANDOM[:36],
    "ghs_" + "12345_" + "eyJ" + RANDOM + ".eyJ" + RANDOM + "." + RANDOM + "-_x",
    "github_pat_" + RANDOM,
    "glrt-" + "t1_" + RANDOM + ".01." + RANDOM[:9],
    "dckr_" + "pat_" + RANDOM[:27],
    "glpat-" + RANDOM[:20],
    "AKIA" + RANDOM[:16].upper(),
    "AIza" + RANDOM[:35],
    "xoxb-" + "123456789-" + RANDOM,
    "sk_live_" + RANDOM,
    "sk-ant-" + RANDOM,
    "npm_" + RANDOM[:36],
    "eyJ" + RANDOM + ".eyJ" + RANDOM + "." + RANDOM,
]
BEGIN, END = (f"-----{word} RSA PRIVATE " + "KEY-----" for word in ("BEGIN", "END"))


@pytest.mark.parametrize("token", TOKENS, ids=lambda token: token[:6])
def test_provider_tokens(token):
    assert redact(f"using {token} now, \x1b[1m{token}\x1b[0m") == "using [REDACTED] now, \x1b[1m[REDACTED]\x1b[0m"


@pytest.mark.parametrize(
    "template",
    [
        "Authorization: Bearer {}",
        "{{'authorization': 'Basic {}'}}",
        "https://user:{}@example.com/a.git",
        "postgres://:{}@example.com",
        "DB_PASSWORD={} make",
        "export API_TOKEN='{}'",
        "password: {}",
        'password = "{}"',
        '{{"client_secret": "{}"}}',
        "deploy --password {} --fast",
        "deploy --token={}",
        "https://example.com/?access_token={}&page=2",
        "//example.com/:_authToken={}",
        "curl -u me:{} example.com",
        "export PASSWORD={}",
        "DB_PASS={}",
        "  DB_PASS: {}",
        "mvn -Dx.password={} deploy",
        '{{\\"password\\": \\"{}\\"}}',
        '{{"auths": {{"example.com": {{"auth": "{}"}}}}}}',
        "aws_secret_access_key = {}",
        "aws configure set aws_secret_access_key {}",
        "AccountName=shop;AccountKey={};EndpointSuffix=example.com",
        "Server=db;Uid=me;Pwd={};Encrypt=yes",
        "docker login -u me -p {} example.com",
        "mysql -u root -p{} shop",
        "machine example.com login me password {}",
        "<password>{}</password>",
        "PRIVATE-TOKEN: {}",
        "STRIPE_KEY={} make",
        "{{'MAPS_KEY': '{}'}}",
        "[('HOME', '/root'), ('DB_PASSWORD', '{}')]",
        "(b'x-api-key', b'{}')",
        "Cookie: theme=dark; session={}",
        "Set-Cookie: id={}; Path=/checkout; Domain=example.com; HttpOnly",
        "{{'Cookie': 'a=1; id={}', 'Accept': 'text/html'}}",
        "HTTP_COOKIE=id={}",
        "get(url, cookies={{'id': '{}'}})",
        "<Cookie id={} for example.com/>",
        "curl -b 'id={}' example.com",
    ],
)
def test_secrets_known_by_their_place(template):
    masked = template.format("[REDACTED]")
    assert redact(template.format("hunter" + "2hunter")) == masked
    assert redact(masked) == masked


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("https://me:{}@example.com/a@b", "p@ss" + "#w0rd"),
        ("https://me@example.com:{}@example.com", "hunter" + "2"),
        ("https://{}@example.com/a.git", RANDOM),
        ("password: {}", "sword" + "fish"),
        ("api_key={}", "null" + "x9z"),
        ("PASSWORD={}", "a;b(" + "c&d<9"),
        ("PASSWORD='{}'", "$2b$" + "12$abc"),
        ('"password": "{}"', 'a\\"b' + " c"),
        ("AWS_SECRET_ACCESS_KEY={}", RANDOM[:20] + "/+" + RANDOM[:18]),
    ],
)
def test_awkward_secrets_go_whole(template, secret):
    assert redact(template.format(secret)) == template.format("[REDACTED]")


@pytest.mark.parametrize(
    "text",
    [
        "    password: str",
        "password: required",
        "Could not load 'Shop, Version=1.0.0.0, PublicKeyToken=0123456789abcdef'",
        "PASSWORD=os.getenv(NAME)",
        "  id-token: write",
        "test_should_pass: 12.5s",
        "ssh://git@example.com/a.git https://example.com:8080?to=me@example.com",
        "docker login -u me --password-stdin example.com && mkdir -p build",
        "token = get_token()",
        "assert token == None",
        "assert password == 'swordfish'",
        "login(user, password=password)",
        "login(password=new_password, token=self.token)",
        "def login(password: str, token: Token | None = None):",
        "secret = os.environ['SECRET']",
        "password = settings.password",
        "Lexeme(token='identifier')",
        "SyntaxError: Unexpected token: punctuation",
        "GITHUB_TOKEN=${{ secrets.GITHUB_TOKEN }} TOKEN=$TOKEN SECRET=***",
        "tests/test_token.py::test_secret::test_v2_format",
        "commit 3f786850e387550fdab836ed7e6dc881de23001b",
        "https://example.com:8080/@scope/name",
        "task-" + RANDOM,
        '{"next_token": null, "api_key": false, "secret": ""}',
        "CACHE_KEY=linux-a1b2c3d4 STRIPE_KEY=$STRIPE_TEST_KEY",
        'SETTING_KEY = "shop.currency"; STRIPE_KEY = read_setting("stripe")',
        "fields = ('password', 'email'); required = ['DB_PASSWORD', 'DB_USER']",
        f"if key.startswith('{BEGIN}'):\n    raise error\n1 failed\n",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == text


@pytest.mark.parametrize("code", ["\x1b[0m", "\x1b[m\x1b[K"])
@pytest.mark.parametrize("text", [TOKENS[0], "DB_PASSWORD=" + RANDOM[:12], f"https://me:{RANDOM[:12]}@host"])
def test_a_colour_anywhere_in_a_secret_lets_none_of_it_through(text, code):
    for cut in range(len(text)):
        split = f"\x1b[1mok\x1b[0m\n{text[:cut]}{code}{text[cut:]}"
        assert redact(split).startswith("\x1b[1mok")
        assert printable(redact(split)) == sanitised(split) == f"ok\n{redact(text)}"


@pytest.mark.parametrize(
    "variable",
    [
        "TOX_ENV=py311-django42",
        "NODE_ENV=test",
        "TARGET=x86_64-unknown-linux-gnu",
        "JAVA_OPTS=-Xmx512m",
        "DJANGO_SETTINGS_MODULE=shop.settings.testing",
        "CACHE_KEY=linux-py311",
        "GIT_AUTHOR_NAME=Someone",
    ],
)
def test_a_plain_variable_stays_readable(variable):
    name, value = variable.split("=")
    assert (masked_value(name, value), OwnSecrets([(name, value)]).masked_text(value)) == (value, value)


@pytest.mark.parametrize(
    ("name", "value", "printed"),
    [
        ("UPSTREAM", RANDOM, RANDOM),
        ("UPSTREAM", RANDOM, f"{RANDOM[:9]}\x1b[31m{RANDOM[9:]}"),
        ("SHOP_KEY", "correct horse", "correct horse"),
        ("SHOP_KEY", "this&that", "this&amp;that"),
        ("SHOP_KEY", "first line\nsecond line", "second line"),
        ("DATABASE_URL", "postgres://me:sword" + "fish@db/shop", "swordfish"),
    ],
)
def test_a_secret_variable_goes_wherever_it_is_printed(name, value, printed):
    assert OwnSecrets([(name, value)]).masked_text(f"got {printed} from db") == "got [REDACTED] from db"


def test_a_stand_in_password_does_not_shred_a_log():
    assert OwnSecrets([("DB_PASSWORD", "postgres")]).masked(b"test_postgres.py") == b"test_postgres.py"


def test_a_private_key_keeps_its_lines_and_their_prefixes():
    rows = [BEGIN, "Proc-Type: 4,ENCRYPTED", "", RANDOM, RANDOM, "a1B2", END, "an_ordinary_line"]
    masked = [BEGIN, "Proc-Type: 4,ENCRYPTED", "", *["[REDACTED]"] * 3, END, "an_ordinary_line"]
    assert redact("".join(f"E  {row}\n" for row in rows)) == "".join(f"E  {row}\n" for row in masked)


@pytest.mark.parametrize("text", [f'"{BEGIN}\\n{RANDOM}\\n{RANDOM}\\n{END}"', f"{BEGIN}\r\n{RANDOM}\r\n{RANDOM}"])
def test_a_private_key_in_a_string_or_cut_off(text):
    assert RANDOM[:8] not in redact(text)


@pytest.mark.parametrize("row", ["2026-01-02T03:04:05.6789012Z {}\r", "#8 0.31 {}", '{{"msg": "{}", "level": "info"}}'])
def test_a_private_key_in_a_log_that_others_write_to(row):
    body = (RANDOM * 2)[:64]
    shown = redact("\n".join(row.format(text) for text in [BEGIN, body, "step 2 done", body, END]))
    assert shown.split("\n") == [row.format(text) for text in [BEGIN, "[REDACTED]", "step 2 done", "[REDACTED]", END]]


WORDS = ["\n", " ", "password=", "PASSWORD=", 'token: "', '"', "'", "://a:", "@", "--secret ", ";", BEGIN, END, RANDOM]
PIECES = st.sampled_from([word.encode() for word in WORDS])
NOISE = st.lists(PIECES | st.binary(max_size=8), max_size=20).map(b"".join)


@seeded
@given(NOISE, st.sampled_from(TOKENS), NOISE)
def test_a_token_goes_and_line_numbers_stay(before, token, after):
    data = b"%s %s %s" % (before, token.encode(), after)
    redacted = redact_bytes(data)
    assert token.encode() not in redacted
    assert redacted.count(b"\n") == data.count(b"\n")


@seeded
@given(NOISE)
def test_redacting_twice_changes_nothing(data):
    once = redact_bytes(data)
    assert redact_bytes(once) == once


@seeded
@given(NOISE, st.sampled_from(TOKENS))
def test_a_long_text_is_masked_like_a_short_one(noise, token):
    data, filler = b"%s %s" % (token.encode(), noise), b"step done\n" * 7000
    assert redact_bytes(filler + data) == filler + redact_bytes(data)


@seeded
@given(
    st.sampled_from(["export DB_PASSWORD='{}'", '"password": "{}"', "https://me:{}@example.com", "API_SECRET={}"]),
    st.text("abcXYZ019!@#%^&*+=~.,;:-_", max_size=12),
    st.text("abcXYZ019", min_size=1, max_size=4),
)
def test_no_part_of_a_password_stays(template, middle, end):
    assert redact(template.format(f"q7!Zw{middle}{end}")) == template.format("[REDACTED]")


def test_plain_text_loads_no_pattern_engine():
    code = "import sys, ci_resolver.redaction as r; r.redact('3 tests failed'); sys.exit('re2' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@seeded
@given(st.text(st.characters() | st.sampled_from("\x1b[]\n\x07\x9b\u202em\ud800")))
def test_printable_leaves_no_control_code(text):
    shown = printable(redact(text))
    assert shown.count("\n") == text.count("\n")
    assert not any((ord(c) < 32 and c not in "\n\t") or 127 <= ord(c) < 160 or c == "\u202e" for c in shown)


def test_printable_removes_whole_sequences():
    assert printable("\x1b[31ma\x1b[0m\t\x1b]8;;https://example.com\x1b\\b\x1b]0;title\x07\r\n") == "a\tb\n"


@pytest.mark.parametrize("piece", ["://a:", "token", "eyJa", "\x1b]", "curl ", "--a", "mysql ", "password=\\", BEGIN])
def test_repetitive_input_stays_fast(piece):
    started = time.process_time()
    printable(redact(piece * 100_000))
    assert time.process_time() - started < 3
