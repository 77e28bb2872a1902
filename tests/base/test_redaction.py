import pickle
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_retro.base.errors import RetroError
from agent_retro.base.privacy import load_redactor
from agent_retro.base.redaction import Redactor, redact
from tests.fake_secrets import LETTERS, PLACES, TOKENS, characters, escaped, leaks, placed, private_key, token


@pytest.mark.parametrize("kind", TOKENS)
def test_a_token_is_replaced_by_its_kind_wherever_it_stands(kind):
    secret = token(kind)
    public = secret[:11] if kind == "telegram" else ""  # the bot's id

    assert redact(f"use {secret} there") == f"use {public}[redacted:{kind}] there"
    for text in (escaped(secret), escaped(secret, 3), f"\x1b[32m{secret}\x1b[0m", f"これ{secret}です", f"a%3D{secret}"):
        assert not leaks(secret, redact(text)), text


@pytest.mark.parametrize("place", PLACES, ids=[place[0] for place in PLACES])
def test_a_secret_is_known_by_its_name_or_place_also_inside_json(place):
    text, secret = placed(place)

    for form in (text, escaped(text), escaped(text, 2)):
        assert not leaks(secret, redact(form)), form
        assert redact(redact(form)) == redact(form)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("DB_PASSWORD={} make run", "DB_PASSWORD=[redacted:password] make run"),
        ("postgres://shop:{}@db/shop", "postgres://shop:[redacted:password]@db/shop"),
        ("/cb?token={}&page=2", "/cb?token=[redacted:token]&page=2"),
        ('{{"password": "{}", "port": 1}}', '{{"password": "[redacted:password]", "port": 1}}'),
    ],
)
def test_what_surrounds_a_secret_stays(text, expected):
    assert redact(text.format(characters(LETTERS, 20))) == expected.format()


@pytest.mark.parametrize("text", ["PASSWORD={}", "password: {}\n", 'password = "{}"', "login --password {} now"])
def test_a_password_may_be_a_plain_word(text):
    assert "swordfish" not in redact(text.format("swordfish"))


@pytest.mark.parametrize("text", ["try {} instead", "admin / {}", "Passwort ist {}.", "密码：{}", "パスワードは{}です"])
def test_a_password_that_a_person_made_up_is_known_by_its_look(text):
    assert redact(text.format("Harbour#1987")) == text.format("[redacted:secret]")


@pytest.mark.parametrize("text", ["Kennwort: {}", "senha: {}", "пароль: {}", "비밀번호는 {}"])
def test_a_weak_password_is_known_by_its_name_in_other_languages(text):
    assert redact(text.format("tiger1234")) == text.format("[redacted:secret]")


@pytest.mark.parametrize("rest", ["", "\nand so the build went on" * 50], ids=["short", "long"])
@pytest.mark.parametrize(
    "text",
    ["token: {}", "X-Api-Key: {}", "requirepass {}", "wachtwoord: {}", "zip -P {} a.zip", "ops:a/{}@db.internal"],
)
def test_a_word_with_a_number_is_a_secret_beside_a_telling_name(text, rest):
    assert "tiger" not in redact(text.format("tiger1234") + rest)


@pytest.mark.parametrize("rest", ["", "\nand so the build went on" * 50], ids=["short", "long"])
@pytest.mark.parametrize("secret", ["Tiger1234", "python123", "4a1b" * 8])
@pytest.mark.parametrize(
    "text",
    [
        "I changed the admin password to {}",
        "Das Passwort für die Datenbank lautet {}.",
        "use {} as the password",
        "I typed '{}' at the sudo password prompt",
        "here is the password, as you asked\n{}",
        "here is the password\n\n{}",
        "log in with ann@example.com / {}",
        'server.login("ann", "{}")',
        "| Role | Password |\n|---|---|\n| guest | none |\n| admin | {} |",
    ],
)
def test_a_secret_may_stand_apart_from_what_calls_it_one(text, secret, rest):
    assert redact(text.format(secret) + rest) == text.format("[redacted:secret]") + rest


@pytest.mark.parametrize(
    "text", ["token: base64", "auth: oauth2", "mkdir -p build2024", "pw\ndebug2 and passed test12"]
)
def test_other_words_with_a_number_stay(text):
    assert redact(text) == text


def test_a_very_long_value_goes_whole():
    assert redact(f'api_key = "{characters(LETTERS, 9000)}" ok') == 'api_key = "[redacted:key]" ok'


def test_colour_does_not_hide_a_secret():
    secret = token("github")
    highlighted = f"\x1b[01;31m\x1b[K{secret[:4]}\x1b[m\x1b[K{secret[4:]}"

    assert redact(highlighted) == "[redacted:github]"
    assert redact("\x1b[32mfine\x1b[0m") == "\x1b[32mfine\x1b[0m"


@pytest.mark.parametrize("label", ["RSA PRIVATE KEY", "OPENSSH PRIVATE KEY", "PGP PRIVATE KEY BLOCK"])
@pytest.mark.parametrize(
    "show",
    [
        "\n".join,
        "\r\n".join,
        " ".join,
        lambda lines: escaped("\n".join(lines), 2),
        lambda lines: "\n".join(f"   {number}→{line}" for number, line in enumerate(lines)),
        lambda lines: "\n".join(f"+{line}" for line in lines),
        lambda lines: "\n".join(f'"{line}\\n" +' for line in lines),
        lambda lines: "\n".join([lines[0], "Proc-Type: 4,ENCRYPTED", "", *lines[1:]]),
        lambda lines: "\n".join(lines[:4]),
        lambda lines: "\n".join(lines[-4:]),
    ],
)
def test_a_private_key_goes_however_it_is_shown_or_cut(label, show):
    lines = private_key(label)

    result = redact(f"before\n{show(lines)}\nand after it")

    assert not any(line[:12] in result or line[-12:] in result for line in lines[1:-1])
    assert result.startswith("before\n") and result.endswith("\nand after it")


@pytest.mark.parametrize(
    "text",
    [
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
        '"hash": "sha512-z4PhNX7vuL3xVChQ1m2AB9Yg5AULVxXcg/SpIdNs6c5H0NE8XYXysP+DGNKHfuwvY7kxvUdBeoGlODJ6+SfaPg=="',
        "key: 123e4567-e89b-12d3-a456-426614174000",
        "token = request.headers.get('x-token')",
        "const apiKey = process.env.API_KEY;",
        "connect(user=user, password=password)",
        "client(api_key=settings.api_key)",
        "  password: hashedPassword,",
        "  password: string;",
        "  accessToken: AccessTokenResponse,",
        "let token = lexer.next_token()?;",
        'log("bad token: "+err.Error())',
        "API_KEY=$API_KEY TOKEN=${TOKEN:?unset} PASSWORD=$(pass show db)",
        "token: ${{ secrets.GITHUB_TOKEN }}",
        "API_KEY=<your key> SECRET=your-secret-here",
        "postgres://user:${PASSWORD}@db/shop",
        "ssh://git@example.com:22/shop.git and http://localhost:3000/@vite/client",
        "max_tokens=100000 token_count: 1234567",
        "PASSWORD_FILE=/run/secrets/db PWD=/home/me/shop",
        "--- PASS: TestParseJSONInV2Format (0.01s)",
        "All tests pass: `make test`",
        "Error: invalid token: signature has expired",
        'password: "Enter your password"',
        "sk-learn-pipeline-tutorial-for-beginners",
        "task-0123456789abcdefghijKLMN",
        "if line == '-----BEGIN RSA PRIVATE KEY-----': return parse_the_private_key_from_lines(lines)",
        "CACHE_KEY=user-profile-list",
        "mkdir -p mysql && docker run -p 3306:3306 mysql",
        "Authorization: Bearer $TOKEN",
        "author: Jane Roe, authenticated=true",
        "cache hit, replaying logs 6c3c8ca98ff4d4d2",
        "func TestOAuth2Login and NewE2ETestEnv use initSHA256",
        "the token is read in src/auth/Login2FA.tsx",
        "tool_use_id: toolu_01Xy7Kq2Lm9Pz4Rt6Vw8Bn3D",
        "FROM node:20-alpine3@sha256:abc and npm:left2pad@latest and mailto:joe1990@example.com",
        "TOKEN_FILE=token2024.txt API_KEY_NAME=weather2024",
        "git log | grep login",
        "the password is base64-encoded",
        "password reset for user123 broke in release2024",
        "fix the login in useOAuth2Callback",
        '<path d="M0 0h24v24H0V0z"/>',
        "password,user\n,guest123",
        "test forms::password::tests::password_field_is_masked_until_it_is_shown ... ok",
        "- name: DB_PASSWORD\n- name: REGION\n  value: north-2024",
        "getSecret('db-password') || token ?? 'anonymous'",
        "--- PASS: TestTrailer/sha1_default (0.00s)",
    ],
)
def test_hashes_ids_code_and_placeholders_stay_readable(text):
    assert redact(text) == text


PIECES = st.sampled_from(
    [
        *"=:\"' \n\\@/-&;,[]",
        "password",
        "TOKEN",
        "api_key",
        "://",
        "[redacted:key]",
        "hunter22",
        "Bearer ",
        "é",
        "\ud800",
    ]
    + [token(kind) for kind in ("github", "jwt", "aws")]
    + private_key()[:2]
    + private_key()[-1:]
)


@given(st.lists(PIECES, max_size=30).map("".join))
def test_redacting_twice_changes_nothing(text):
    for redactor in (Redactor(), Redactor(["[a-z]{6}"])):
        once = redactor.redact(text)
        assert redactor.redact(once) == once


def test_a_users_pattern_hides_its_match_or_its_secret_group():
    redactor = Redactor([r"ACME-\d{6}", r"(?i)badge (?P<secret>\w+)", r"[\w.]+@corp\.example"])

    result = pickle.loads(pickle.dumps(redactor)).redact("ACME-123456, Badge x9, j.roe@corp.example")

    assert result == "[redacted:custom], Badge [redacted:custom], [redacted:custom]"


@pytest.mark.parametrize(
    ("pattern", "reason"),
    [
        ("(unclosed", "not a valid regular expression"),
        ("a{99999999999}", "not a valid regular expression"),
        ("x*", "matches empty text"),
        ("(a+)+b", "too long"),
        (r"(\w+\s?)+$", "too long"),
        ("(a|aa)+b", "too long"),
        ("(a|a)+b", "too long"),
        ("(?i:(ab|AB)+c)", "too long"),
        ("x.*a.*b.*c", "too long"),
        (r"\d+\d+\d+x", "too long"),
        ("a?" * 30 + "a" * 30, "too long"),
        ("(?=(a+)+b)a", "too long"),
        (r"(\w+) \1", "refers back"),
        ("a" * 2000, "longer than"),
    ],
)
def test_a_bad_or_slow_pattern_is_refused_with_the_reason(pattern, reason):
    with pytest.raises(RetroError, match=reason):
        Redactor([pattern])


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        (r"(?:[a-z0-9]+\.)+corp\.example", "db.eu.corp.example"),
        (r"[\w.+-]+@[\w-]+\.[\w.]+", "j@corp.example"),
        (r"(?:\d{4}[ -]?){3}\d{4}", "1111 2222 3333 4444"),
        (r"\b(?:\d{1,3}\.){3}\d{1,3}\b", "10.0.0.1"),
        (r"(?s)<private>.*?</private>", "<private>a\nb</private>"),
        (r"(?:acme|apex)_(?:live|test)_\w+", "apex_live_1"),
    ],
)
def test_everyday_patterns_are_accepted(pattern, text):
    assert Redactor([pattern]).redact(f"({text})") == "([redacted:custom])"


def test_patterns_come_from_the_users_settings(home):
    settings = home / "retro" / "settings.toml"
    settings.parent.mkdir()

    settings.write_text("[privacy]\npatterns = ['ACME-\\d+']\n")
    assert load_redactor().redact("ACME-1") == "[redacted:custom]"

    settings.write_text("[privacy]\npatterns = ['(a+)+b']\n")
    with pytest.raises(RetroError, match=r"settings\.toml: in \[privacy\], the pattern"):
        load_redactor()


def test_a_hook_pays_for_no_heavy_import():
    code = "import sys; sys.path[:] = sys.argv[1:]; import agent_retro.base.redaction; print(*sys.modules)"

    modules = subprocess.check_output([sys.executable, "-I", "-S", "-c", code, *sys.path], text=True).split()

    assert not {"typing", "dataclasses", "tomllib", "pathlib"} & set(modules)
