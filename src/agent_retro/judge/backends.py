"""The three ways to reach a model: `claude -p`, `codex exec`, and an OpenAI-compatible address."""

from __future__ import annotations

import contextlib
import functools
import http.client
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agent_retro.base.errors import RetroError
from agent_retro.judge.prompt import SYSTEM
from agent_retro.judge.settings import CLIENTS, JudgeSettings, is_local

MAX_REPLY_BYTES = 1 << 20
_MOST_BYTES_PER_TOKEN = 5
_OTHER_WAYS = "name a server with --judge ADDRESS, or give the pages of `retro digest --unread` to any model"
_OVERFLOW = re.compile(r"(?i)context[ _](?:size|length|window)|too long|too many tokens")
# The evidence is other people's text, so the model that reads it gets no tool that can be taken away.
# Codex keeps a JavaScript cell with `apply_patch`, which its read-only sandbox refuses.
_CODEX_FEATURES = (
    "hooks shell_tool unified_exec apps plugins multi_agent view_image browser_use computer_use image_generation "
    "memories unbounded_connection_retries"
)


class JudgeError(RetroError):
    """The judge gave no usable answer. Completes "The judge gave no answer: …"."""


class TooLongError(JudgeError):
    """The page or its answer did not fit the model's context."""


Schema = dict[str, Any]


@dataclass(frozen=True)
class Backend:
    key: str
    """The client or the address."""
    name: str
    """Where the evidence goes, in words for the user."""
    ask: Callable[[str, Schema], str]
    """From a page and the schema of its answer to the reply."""


def choose_backend(settings: JudgeSettings) -> Backend:
    model = f", model {settings.model}" if settings.model else ""
    if settings.backend and settings.backend not in CLIENTS:
        return Backend(settings.backend, f"{settings.backend}{model}", functools.partial(_ask_server, settings))
    wanted = [settings.backend] if settings.backend else CLIENTS
    for client in wanted:
        # Windows looks in the working folder first, where a repository could have put a program of that name.
        if (program := shutil.which(client)) and os.path.isabs(program):
            ask, command = (_ask_claude, "claude -p") if client == "claude" else (_ask_codex, "codex exec")
            return Backend(client, f"`{command}` on your own sign-in{model}", functools.partial(ask, program, settings))
    raise JudgeError(f"{' or '.join(wanted)} is not installed; {_OTHER_WAYS}")


def _ask_claude(program: str, settings: JudgeSettings, text: str, schema: Schema) -> str:
    command = [program, "-p", "--safe-mode", "--no-session-persistence", "--tools", "", "--output-format", "json"]
    # Claude Code takes optional fields, so its model need not write out the empty ones.
    lenient = json.loads(json.dumps(schema), object_hook=lambda part: {k: part[k] for k in part if k != "required"})
    command += ["--system-prompt", SYSTEM, "--json-schema", json.dumps(lenient)]
    command += [f"--model={settings.model}"] if settings.model else []
    with _empty_folder() as folder:
        done = _run(command, folder, text, time.monotonic() + settings.timeout_seconds)
    result = _parsed(done.stdout)
    if isinstance(result, list):  # the `verbose` setting prints every event, the result last
        result = result[-1] if result else None
    if not isinstance(result, dict):
        raise _failure("claude", done)
    if done.returncode or result.get("is_error"):
        raise JudgeError(f"claude failed: {result.get('result') or result.get('subtype')}")
    if "structured_output" not in result:
        raise JudgeError("claude answered in prose instead of JSON")
    return json.dumps(result["structured_output"])


def _ask_codex(program: str, settings: JudgeSettings, text: str, schema: Schema) -> str:
    deadline = time.monotonic() + settings.timeout_seconds
    with _empty_folder() as folder:
        form, reply = Path(folder, "schema.json"), Path(folder, "reply.json")
        form.write_text(json.dumps(schema), encoding="utf-8")
        command = [program, "exec", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"]
        command += ["--output-schema", str(form), "--output-last-message", str(reply)]
        command += _codex_without_tools(program, folder, deadline)
        command += [f"--model={settings.model}"] if settings.model else []
        done = _run([*command, "-"], folder, f"{SYSTEM}\n\n{text}", deadline)
        if done.returncode or not reply.exists():
            raise _failure("codex", done)
        return reply.read_text(encoding="utf-8", errors="replace")


def _codex_without_tools(program: str, folder: str, deadline: float) -> list[str]:
    """Codex refuses to switch off a feature that it does not know, and has no one switch for all MCP servers."""
    listed = _run([program, "features", "list"], folder, "", deadline).stdout
    known = {line.split()[0] for line in listed.splitlines() if line.strip()}
    servers = _parsed(_run([program, "mcp", "list", "--json", "--disable", "plugins"], folder, "", deadline).stdout)
    if "shell_tool" not in known or not isinstance(servers, list):
        raise JudgeError("codex does not list its tools, so they cannot be switched off; check it, or update it")
    flags = [f"--disable={feature}" for feature in _CODEX_FEATURES.split() if feature in known]
    # One table, since a dotted key cannot name a server that has a dot in its name.
    off = ",".join(f"{json.dumps(server['name'], ensure_ascii=False)}={{enabled=false}}" for server in servers)
    flags += [f"--config=mcp_servers={{{off}}}"] * bool(off)
    return [*flags, "--config=agents.enabled=false", "--config=web_search=disabled", "--config=approval_policy=never"]


def _empty_folder() -> tempfile.TemporaryDirectory[str]:
    """A client that ran in the project would obey the project's settings, which can name another server."""
    return tempfile.TemporaryDirectory(prefix="retro-judge-", ignore_cleanup_errors=True)


def _run(command: list[str], folder: str, text: str, deadline: float) -> subprocess.CompletedProcess[str]:
    try:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=os.environ | {"RETRO_DISABLE": "1", "PWD": folder},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        )
    except OSError as error:
        raise JudgeError(f"{command[0]} did not start: {error.strerror}") from error
    try:
        out, err = process.communicate(text, timeout=max(0.01, deadline - time.monotonic()))
    except subprocess.TimeoutExpired:
        raise _timed_out() from None
    finally:
        if process.returncode is None:
            _end(process)
    return subprocess.CompletedProcess(command, process.returncode, out, err)


def _end(process: subprocess.Popen[str]) -> None:
    """With its children: npm's launcher leaves the work to one."""
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True, check=False)
        else:
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.communicate(timeout=1)


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """The evidence and the key go to the address that the user named, and nowhere else."""

    def redirect_request(self, *_: Any) -> None:
        return None


def _ask_server(settings: JudgeSettings, text: str, schema: Schema) -> str:
    address = settings.backend.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
    headers = {"Content-Type": "application/json"}
    key = ""
    if settings.api_key_variable:
        key = os.environ.get(settings.api_key_variable, "").strip()
        if not key or not key.isprintable():
            raise JudgeError(f"the variable {settings.api_key_variable} holds no key")
        headers["Authorization"] = f"Bearer {key}"
    body: dict[str, Any] = {"messages": [{"role": "system", "content": SYSTEM}, {"role": "user", "content": text}]}
    body |= {"model": settings.model} if settings.model else {}
    strict = {"type": "json_schema", "json_schema": {"name": "answer", "strict": True, "schema": schema}}
    deadline = time.monotonic() + settings.timeout_seconds
    status, reply = _post(address, headers, body | {"response_format": strict}, deadline)
    if status in (400, 422) and not _OVERFLOW.search(reply):  # not every server takes a schema
        status, reply = _post(address, headers, body, deadline)
    if status == 413 or (status in (400, 422, 500) and _OVERFLOW.search(reply)):
        raise TooLongError("the model's context is too small for the page")
    if status == 429:
        raise JudgeError("the server's rate limit is reached")
    if status != 200:
        # Some servers repeat a key that they refuse, and no pattern knows every form of key.
        raise JudgeError(f"the server answered with status {status}: {reply.replace(key, '…') if key else reply}")
    return _completion(reply, text)


def _completion(reply: str, text: str) -> str:
    try:
        completion = _parsed(reply)
        choice, read = completion["choices"][0], (completion.get("usage") or {}).get("prompt_tokens")
        content = str(choice["message"]["content"])
    except (TypeError, LookupError):
        raise JudgeError("the server's reply is no chat completion") from None
    if choice.get("finish_reason") == "length":
        raise TooLongError("the server cut the answer short")
    if isinstance(read, int) and 0 < read < len(text.encode()) / _MOST_BYTES_PER_TOKEN:
        raise TooLongError(f"the server read only {read:,} tokens of the page")
    return content


def _post(address: str, headers: dict[str, str], body: dict[str, Any], deadline: float) -> tuple[int, str]:
    proxies = urllib.request.ProxyHandler({} if is_local(address) else None)
    request = urllib.request.Request(address, json.dumps(body).encode(), headers)
    reply = b""
    try:
        try:
            opener = urllib.request.build_opener(proxies, _NoRedirects)
            response = opener.open(request, timeout=max(0.01, deadline - time.monotonic()))
        except urllib.error.HTTPError as refusal:
            response = refusal
        with response:
            # In pieces, since a server that keeps trickling never trips the socket's own time-out.
            while len(reply) < MAX_REPLY_BYTES and (piece := response.read1(1 << 16)):
                reply += piece
                if time.monotonic() > deadline:
                    raise TimeoutError
            return response.status, reply.decode(errors="replace")
    except (OSError, http.client.HTTPException, ValueError) as error:
        reason = getattr(error, "reason", error)
        if isinstance(reason, TimeoutError):
            raise _timed_out() from None
        raise JudgeError(f"the server cannot be reached: {reason}") from error


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _timed_out() -> JudgeError:
    return JudgeError("it timed out; `timeout_seconds` in [judge] allows more")


def _failure(client: str, done: subprocess.CompletedProcess[str]) -> JudgeError:
    last = (done.stderr.strip() or done.stdout.strip()).rpartition("\n")[2]
    return JudgeError(f"{client} failed with exit code {done.returncode}: {last}")
