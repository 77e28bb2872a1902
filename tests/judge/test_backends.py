"""`retro findings --judge`, against an OpenAI-compatible server on the loopback address."""

import io
import json
import re
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from agent_retro.base.text import estimate_tokens
from tests.fake_secrets import leaks, token
from tests.judge.judged import ASKED, TITLE, page_in, reading, wish, write_history


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        sent = body["messages"][1]["content"]
        if "Check each finding" in sent:
            self.server.second_looks.append(sent)
            reply = self.server.look_again(sent)
        else:
            self.server.requests.append({"path": self.path, "key": self.headers["Authorization"], **body})
            reply = self.server.answer(sent)
        if reply is None:
            self.server.released.wait(10)
            return
        if isinstance(reply, dict):
            reply = json.dumps(reply)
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
    """Its `answer` gets the page, and returns an answer, a text, a status with a body, or None to hang."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.requests, server.released = [], threading.Event()
        server.answer = reading
        server.second_looks, server.look_again = [], lambda _: {"findings": []}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.released.set()
        server.shutdown()


@pytest.fixture
def plain(project, retro):
    """The findings of the plain page."""
    write_history(project)
    return retro("findings", "--json").json["findings"]


def write_long_history(project):
    write_history(project, [f"Part {day}: {'more detail, ' * 30}and {ASKED}" for day in range(30)])


def completion(answer, **fields):
    choice = {"message": {"content": json.dumps(answer)}, "finish_reason": fields.pop("finish_reason", "stop")}
    return 200, json.dumps({"choices": [choice], **fields})


def configure(home, text):
    (home / "retro").mkdir(exist_ok=True)
    (home / "retro" / "settings.toml").write_text(text)


def test_what_the_judge_finds_is_on_the_page_and_stays_without_another_request(plain, server, retro):
    page = retro("findings", "--judge", server.url, "--judge-model", "small", "--json").json
    again = retro("findings", "--judge", server.url, "--json").json

    assert page["findings"][0]["title"] == TITLE
    assert page["findings"] == again["findings"] == retro("findings", "--json").json["findings"]
    assert (page["judge"]["cached"], again["judge"]["cached"]) == (False, True)
    assert [(request["path"], request["model"]) for request in server.requests] == [("/v1/chat/completions", "small")]
    assert len(server.second_looks) == 1


def test_the_findings_go_back_with_their_evidence_and_are_corrected(project, server, retro):
    *fitting, alike = write_history(project, [f"Hm, {ASKED}", f"Well, {ASKED}", "Print the pricing table in bold."])

    def look_again(sent):
        assert "in bold" in sent
        return {"findings": [{"id": re.search(r"## (f-\w+)", sent)[1], "without": [alike.id[:8]], "title": ""}]}

    server.look_again = look_again

    (finding,) = retro("findings", "--judge", server.url, "--json").json["findings"]

    assert (finding["title"], set(finding["sessions"])) == (TITLE, {session.id for session in fitting})


def test_the_second_look_is_told_what_was_left_out_of_a_finding(plain, server, retro):
    server.answer = lambda sent: {"findings": [reading(sent)["findings"][0] | {"rule": "RULES.md:3"}]}

    retro("findings", "--judge", server.url)

    assert "There is no rule at RULES.md:3" in server.second_looks[0]


def test_a_second_look_that_fails_loses_nothing(plain, server, retro):
    server.look_again = lambda _: (429, "slow down")

    result = retro("findings", "--judge", server.url, "--json")

    assert (result.json["findings"][0]["title"], result.json["judge"]["failure"]) == (TITLE, None)
    assert "without a second look" in result.err


def test_it_says_what_it_sends_and_the_preview_is_that_text(plain, server, retro):
    preview = retro("findings", "--judge", server.url, "--judge-preview", "--json").json["preview"]
    assert server.requests == []

    result = retro("--judge", server.url)

    assert "Sending page 1 of 1" in result.err
    assert server.url in result.err
    assert "1 accepted" in result.out
    assert preview == "\n\n".join(message["content"] for message in server.requests[0]["messages"])


def test_a_rejected_finding_goes_back_once_with_its_reason(plain, server, retro):
    def answer(sent):
        if len(server.requests) == 1:
            return {"page": page_in(sent), "findings": [wish(*reading(sent)["findings"][0]["evidence"], "nobody:1 x")]}
        finding = json.loads(sent[sent.index('{"page"') :])["findings"][0]
        assert "no session 'nobody'" in finding["rejected"]
        return {"page": page_in(sent), "findings": [wish(*finding["evidence"][:2])]}

    server.answer = answer

    page = retro("findings", "--judge", server.url, "--json").json

    assert (page["findings"][0]["title"], page["judge"]["rejected"], len(server.requests)) == (TITLE, [], 2)


@pytest.mark.parametrize(
    "too_long",
    [
        lambda sent: (400, '{"error": {"message": "the request exceeds the available context size"}}'),
        lambda sent: completion({"page": page_in(sent), "findings": []}, finish_reason="length"),
        lambda sent: completion({"page": page_in(sent), "findings": []}, usage={"prompt_tokens": 1024}),
        lambda sent: {"page": "", "findings": []},
    ],
)
def test_a_small_context_gets_smaller_pages_and_nothing_cut_counts_as_read(project, server, retro, too_long):
    write_long_history(project)
    server.answer = lambda sent: too_long(sent) if len(sent) > 11_000 else reading(sent)

    page = retro("findings", "--judge", server.url, "--json").json

    assert (page["judge"]["failure"], page["judge"]["pages"]) == (None, 0)
    assert len(page["findings"][0]["sessions"]) == 30


def test_after_a_rate_limit_it_keeps_what_it_has_and_goes_on_from_there(project, server, retro, monkeypatch):
    monkeypatch.setattr("agent_retro.judge.judging.PAGE_BYTES", 10_000)
    write_long_history(project)
    server.answer = lambda sent: (429, "slow down") if len(server.requests) == 2 else reading(sent)

    first = retro("findings", "--judge", server.url, "--json").json
    second = retro("findings", "--judge", server.url, "--json").json

    assert "rate limit" in first["judge"]["failure"]
    assert 2 <= len(first["findings"][0]["sessions"]) < len(second["findings"][0]["sessions"]) == 30
    assert server.requests[1] == server.requests[2]


@pytest.mark.parametrize("budget", [1000, 3000])
def test_the_budget_caps_what_one_run_sends(project, home, server, retro, budget):
    write_long_history(project)
    configure(home, f"[judge]\nbudget = {budget}\n")

    judged = retro("findings", "--judge", server.url, "--json").json["judge"]

    sent = "".join(message["content"] for request in server.requests for message in request["messages"])
    assert 0 < estimate_tokens(sent + "".join(server.second_looks)) <= budget
    assert (judged["failure"], judged["pages"]) == (None, 1)


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ((429, "slow down"), "rate limit"),
        ((500, "out of memory"), "status 500: out of memory"),
        ((302, ""), "status 302"),
        ((200, "<html>"), "no chat completion"),
        ("I think they are all fine.", "malformed"),
        ('{"verdicts": []}', "malformed"),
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
    def answer(sent):
        if "response_format" in server.requests[-1]:
            return 400, "unknown field"
        return f"<think>{{hm}}</think>Here:\n```json\n{json.dumps(reading(sent))}\n```"

    server.answer = answer

    assert retro("findings", "--judge", server.url, "--json").json["findings"][0]["title"] == TITLE


def test_what_is_sent_is_redacted(project, home, server, retro):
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


def test_a_teams_settings_never_choose_the_judge(plain, project, server, retro, monkeypatch, tmp_path):
    (project / ".retro").mkdir()
    (project / ".retro" / "settings.toml").write_text(f'[judge]\nbackend = "{server.url}"\n')
    monkeypatch.setattr("shutil.which", lambda *_: None)

    page = retro("findings", "--judge", "--json").json

    assert "claude or codex is not installed" in page["judge"]["failure"]
    assert server.requests == []


def test_nothing_is_sent_unasked_and_a_key_goes_only_to_its_own_server(
    plain, project, home, server, retro, monkeypatch
):
    configure(home, f'[judge]\nbackend = "{server.url}"\napi_key_variable = "JUDGE_KEY"\n')
    monkeypatch.setenv("JUDGE_KEY", "made-up")

    retro("findings")
    retro("findings", "--judge")
    write_history(project, first_day=5)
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
    server.answer = lambda _: (401, "We do not know made-up-words")

    failure = retro("findings", "--judge", "--json").json["judge"]["failure"]

    assert "401" in failure
    assert "made-up-words" not in failure


def test_a_page_about_one_session_is_sent_alone(project, server, retro):
    first, second = write_history(project)

    shown = retro("inspect", first.id, "--judge", server.url).out

    assert TITLE in shown and "retro review f-" in shown
    assert second.id[:8] not in str(server.requests)


@pytest.fixture
def asked(plain, home, server, retro, monkeypatch):
    """Runs plain `retro` at a terminal, where these keys are typed."""
    configure(home, f'[judge]\nbackend = "{server.url}"\n')

    def run(keys, *flags):
        monkeypatch.setattr("sys.stdin", io.StringIO(keys))
        for stream in (sys.stdin, sys.stdout):
            monkeypatch.setattr(stream, "isatty", lambda: True)
        monkeypatch.setenv("NO_COLOR", "1")
        return retro(*flags).out

    return run


@pytest.mark.parametrize("keys", ["\n", "no\n", "yesterday\n", ""])
def test_a_terminal_is_asked_after_the_page_and_only_a_yes_sends(asked, server, keys):
    shown = asked(keys)

    assert (
        shown.index("Retrospective")
        < shown.rindex("4 unread messages")
        < shown.index(f"Send them, redacted, to {server.url}?")
    )
    assert server.requests == []
    assert TITLE in asked("y\n")
    assert "Send them" not in asked("y\n")


def test_always_holds_for_that_project_and_back_end_at_a_terminal(asked, project, home, server, monkeypatch):
    asked("always\n")
    write_history(project, first_day=5)

    for flags in (["--json"], ["--all-projects"], ["--from", home / ".claude"]):
        assert "/always" not in asked("\n", *flags)
    with monkeypatch.context() as agent:
        agent.setenv("CLAUDECODE", "1")
        assert "Send them" not in asked("yes\n")
    assert len(server.requests) == 1

    assert "Send them" not in asked("")
    assert len(server.requests) == 2

    write_history(project, first_day=9)
    configure(home, f'[judge]\nbackend = "{server.url}/other"\n')
    assert "Send them" in asked("\n")
    assert len(server.requests) == 2


def test_never_holds_until_it_is_taken_back(asked, server):
    asked("never\n")
    assert "Send them" not in asked("yes\n")

    asked("", "judge", "--ask-again")

    assert "Send them" in asked("\n")
    assert server.requests == []
