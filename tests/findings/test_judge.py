"""`retro findings --judge`, against an OpenAI-compatible server on the loopback address."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.fake_secrets import leaks, token
from tests.findings.judged import cases_in, keep, write_history


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append({"path": self.path, "key": self.headers["Authorization"], **body})
        reply = self.server.answer(cases_in(body["messages"][1]["content"]))
        if reply is None:
            self.server.released.wait(10)
            return
        if isinstance(reply, list):
            reply = json.dumps({"verdicts": reply})
        if isinstance(reply, str):
            reply = (200, json.dumps({"choices": [{"message": {"content": reply}}]}))
        self.send_response(reply[0])
        self.send_header("Location", f"{self.server.url}/elsewhere")
        self.end_headers()
        self.wfile.write(reply[1].encode())

    def do_GET(self):
        self.server.requests.append({"path": self.path})
        self.send_error(404)


@pytest.fixture
def server():
    """Its `answer` gets the cases, and returns verdicts, a text, a status with a body, or None to hang."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.requests, server.released = [], threading.Event()
        server.answer = lambda cases: [keep(case) for case in cases]
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.released.set()
        server.shutdown()


@pytest.fixture
def plain(project, retro):
    """The three findings of the plain page."""
    write_history(project)
    findings = retro("findings", "--json").json["findings"]
    assert len(findings) == 3
    return findings


def configure(home, text):
    (home / "retro").mkdir(exist_ok=True)
    (home / "retro" / "settings.toml").write_text(text)


def test_the_judge_rewords_merges_and_drops_in_one_call(plain, server, retro):
    first, second, third = (finding["id"] for finding in plain)
    server.answer = lambda cases: [
        {"id": first, "action": "merge", "into": second, "cause": "One cause."},
        keep(cases[1]),
        {"id": third, "action": "drop", "cause": "A coincidence."},
    ]

    page = retro("findings", "--judge", server.url, "--judge-model", "small", "--json").json

    (finding,) = page["findings"]
    assert (finding["id"], finding["title"], finding["lesson"]) == (second, "A clearer title", "Do it the first time.")
    assert finding["subject"]["cause"] == "Nothing says so."
    assert retro("show", finding["id"]).out.count("Nothing says so.") == 1
    assert set(finding["sessions"]) == {*plain[0]["sessions"], *plain[1]["sessions"]}
    assert [(one["id"], one["reason"]) for one in page["judge"]["dropped"]] == [(third, "A coincidence.")]
    assert [(one["path"], one["model"]) for one in server.requests] == [("/v1/chat/completions", "small")]
    text = retro("findings", "--judge", server.url, "--judge-model", "small").out
    assert "Cause: Nothing says so." in text
    assert f"dropped {third}: A coincidence." in text


def test_it_says_what_it_sends_and_the_preview_is_that_text(plain, server, retro):
    preview = retro("findings", "--judge", server.url, "--judge-preview", "--json").json["preview"]
    assert server.requests == []

    result = retro("--judge", server.url)

    assert "Sending 3 findings with 6 redacted quotes" in result.err
    assert server.url in result.err
    assert preview.endswith(server.requests[0]["messages"][1]["content"])


def test_an_answer_is_cached_until_the_evidence_changes(plain, project, server, retro):
    retro("findings", "--judge", server.url)
    write_history(project, ["What time is it?"], first_day=20)
    again = retro("findings", "--judge", server.url, "--json")
    assert (len(server.requests), again.json["judge"]["cached"], "Sending" in again.err) == (1, True, False)

    write_history(project, ["Can you add a test?"], first_day=21)
    retro("findings", "--judge", server.url)
    assert len(server.requests) == 2


def test_propose_goes_on_from_the_judges_words_and_the_plain_page_does_not(plain, server, retro):
    retro("findings", "--judge", server.url)

    assert "Do it the first time." in retro("propose", plain[0]["id"], "--json").json["diff"]
    assert [one["title"] for one in retro("findings", "--json").json["findings"]] == [one["title"] for one in plain]


@pytest.mark.parametrize(
    "falsify",
    [
        lambda cited, other: [cited | {"quote": "words that nobody wrote"}],
        lambda cited, other: [cited | {"step": 999}],
        lambda cited, other: [cited | {"session": "no-such-session"}],
        lambda cited, other: [cited, other],
        lambda cited, other: [],
    ],
)
def test_a_verdict_with_a_false_citation_is_ignored(plain, server, retro, falsify):
    def answer(cases):
        citations = falsify(keep(cases[0])["citations"][0], keep(cases[1])["citations"][0])
        return [keep(cases[0]) | {"citations": citations}, keep(cases[1])]

    server.answer = answer

    page = retro("findings", "--judge", server.url, "--json").json

    assert [one["title"] for one in page["findings"]] == [plain[0]["title"], "A clearer title", plain[2]["title"]]
    assert [one["id"] for one in page["judge"]["rejected"]] == [plain[0]["id"]]


def test_merges_that_lead_nowhere_lose_no_finding(plain, server, retro):
    ids = [finding["id"] for finding in plain]
    pairs = [(ids[0], ids[1]), (ids[1], ids[0]), (ids[2], "f-000000"), ("f-111111", ids[0])]
    server.answer = lambda _: [{"id": one, "action": "merge", "into": other} for one, other in pairs]

    assert retro("findings", "--judge", server.url, "--json").json["findings"] == plain


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ((429, "slow down"), "rate limit"),
        ((500, "out of memory"), "status 500: out of memory"),
        ((302, ""), "status 302"),
        ((200, "<html>"), "no chat completion"),
        ("I think they are all fine.", "malformed"),
        ('{"verdicts": [{"id": 1}]}', "malformed"),
        ([], "none of the findings"),
        (None, "timed out"),
    ],
)
def test_a_failing_judge_leaves_the_plain_page_and_says_so(plain, home, server, retro, reply, reason):
    configure(home, f"[judge]\ntimeout_seconds = {0.2 if reply is None else 60}\n")
    server.answer = lambda _: reply

    page = retro("findings", "--judge", server.url, "--json").json

    assert page["findings"] == plain
    assert reason in page["judge"]["failure"]
    assert "The judge gave no answer" in retro("findings", "--judge", server.url).out
    assert [request["path"] for request in server.requests] == ["/v1/chat/completions"] * 2


def test_a_server_that_takes_no_schema_and_a_model_that_chats_still_serve(plain, server, retro):
    def answer(cases):
        if "response_format" in server.requests[-1]:
            return 400, "unknown field"
        return f"<think>{{hm}}</think>Here:\n```json\n{json.dumps({'verdicts': [keep(cases[0])]})}\n```"

    server.answer = answer

    assert retro("findings", "--judge", server.url, "--json").json["judge"]["reworded"] == [plain[0]["id"]]


def test_what_is_sent_is_redacted_and_bounded(project, home, server, retro):
    secret = token("github")
    write_history(project, [f"Never use {secret} for BLUEBIRD in /home/ann/bin."] * 2)
    write_history(project, first_day=3)
    retro("findings")
    configure(home, '[privacy]\npatterns = ["BLUEBIRD"]\n')

    retro("findings", "--judge", server.url)
    sent = json.dumps(server.requests[0])
    assert "Never use" in sent
    assert not leaks(secret, sent)
    assert "BLUEBIRD" not in sent
    assert "/home/ann" not in sent

    write_history(project, ["絶対に" + "とても長い説明と" * 20 + "古い設定を変更しないでください"] * 4, first_day=20)
    configure(home, "[judge]\nbudget = 1000\n")
    page = retro("findings", "--judge", server.url, "--json").json
    assert page["judge"]["judged"] < len(page["findings"]) == 5


def test_the_models_words_cannot_steer_the_terminal(plain, server, retro):
    server.answer = lambda cases: [keep(cases[0]) | {"title": "Red\x1b[31m\nline\x07"}]

    assert retro("findings", "--judge", server.url, "--json").json["findings"][0]["title"] == "Red line\ufffd"


def test_a_teams_settings_never_choose_the_judge(plain, project, server, retro, monkeypatch, tmp_path):
    (project / ".retro").mkdir()
    (project / ".retro" / "settings.toml").write_text(f'[judge]\nbackend = "{server.url}"\n')
    monkeypatch.setattr("shutil.which", lambda *_: None)

    page = retro("findings", "--judge", "--json").json

    assert "claude or codex is not installed" in page["judge"]["failure"]
    assert server.requests == []


def test_nothing_is_sent_unasked_and_a_key_goes_only_to_its_own_server(plain, home, server, retro, monkeypatch):
    configure(home, f'[judge]\nbackend = "{server.url}"\napi_key_variable = "JUDGE_KEY"\n')
    monkeypatch.setenv("JUDGE_KEY", "made-up")

    retro("findings")
    retro("findings", "--judge")
    retro("findings", "--judge", f"{server.url}/other")

    assert [request["key"] for request in server.requests] == ["Bearer made-up", None]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('backend = "gpt"', "is no judge"),
        ('backend = "file:///tmp/reply"', "is no judge"),
        ('backend = "http://ann:word@localhost/v1"', "no password"),
        ('backend = "http://judge.invalid/v1"\napi_key_variable = "KEY"', "unencrypted"),
        ("budget = 5", "`budget` must be"),
    ],
)
def test_a_wrong_setting_is_an_error(project, home, retro, settings, message):
    write_history(project, ["Hello again."])
    configure(home, f"[judge]\n{settings}\n")

    assert message in retro("findings", "--judge-preview", expect=1).err


@pytest.mark.parametrize(
    "path", [r"C:\\Users\\quince\\bin", r"C:\Users\Ann Quince\bin", ".claude/projects/-Users-quince-shop"]
)
def test_no_spelling_of_a_home_folder_is_sent(project, retro, path):
    write_history(project, [f"Never edit old migrations in {path}."] * 2)

    preview = retro("findings", "--judge-preview").out

    assert "Never edit old migrations" in preview
    assert "quince" not in preview.lower()


def test_a_key_that_the_server_echoes_is_not_shown(plain, home, server, retro, monkeypatch):
    configure(home, f'[judge]\nbackend = "{server.url}"\napi_key_variable = "JUDGE_KEY"\n')
    monkeypatch.setenv("JUDGE_KEY", "made-up-words")
    server.answer = lambda cases: (401, "We do not know made-up-words")

    failure = retro("findings", "--judge", "--json").json["judge"]["failure"]

    assert "401" in failure
    assert "made-up-words" not in failure
