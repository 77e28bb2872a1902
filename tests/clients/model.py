"""A scripted model that speaks the Anthropic Messages, OpenAI Responses and Gemini APIs.

A script is a list of replies, given out in order. A reply is a text, a `Call`, a list of those, or a function from
the `Request` to one of those.
"""

import itertools
import json
import threading
from collections import deque
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_numbers = itertools.count(1)


@dataclass
class Call:
    """A tool call. A text as `input` makes it one of Codex's free-form calls."""

    tool: str
    input: dict | str


def shell(command):
    """A call of whichever shell tool the client has."""
    return Call("Bash", {"command": command})


def write(path, text):
    """A call of whichever tool the client writes a file with."""
    return Call("Write", {"file_path": str(path), "content": text})


def edit(path, old, new):
    return Call("Edit", {"file_path": str(path), "old_string": old, "new_string": new})


def read(path):
    return Call("Read", {"file_path": str(path)})


@dataclass
class Request:
    body: dict

    @property
    def items(self):
        return self.body.get("messages") or self.body.get("input") or self.body.get("contents") or []

    @property
    def text(self):
        """Every string that the model was sent, apart from the tools' descriptions."""
        return "\n".join(_strings({key: value for key, value in self.body.items() if key != "tools"}))

    @property
    def results(self):
        """The text of each tool result so far, oldest first."""
        blocks = [block for item in self.items for block in [item, *_blocks(item)]]
        if answers := [block["functionResponse"]["response"] for block in blocks if "functionResponse" in block]:
            return ["\n".join(_strings(answer)) for answer in answers]
        found = [block for block in blocks if block.get("type", "").endswith(("tool_result", "_call_output"))]
        contents = [block.get("content", block.get("output", "")) for block in found]
        return [c if isinstance(c, str) else "\n".join(part.get("text", "") for part in c) for c in contents]

    @property
    def wants_summary(self):
        users = [item for item in self.items if item.get("role") == "user"]
        return bool(users) and all(tag in "".join(_strings(users[-1])) for tag in ("<analysis>", "<summary>"))


class Model(ThreadingHTTPServer):
    """Serves on a socket that already listens. `requests` holds the turns, `asides` titles, summaries and the like."""

    def __init__(self, listener):
        super().__init__(listener.getsockname(), _Handler, bind_and_activate=False)
        self.socket.close()
        self.socket = listener
        self.url = "http://{}:{}".format(*listener.getsockname())
        self.script, self.requests, self.asides, self.faults = deque(), [], [], []
        self.translate = lambda call: call
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def answer(self, request):
        if request.wants_summary or not request.body.get("tools"):
            self.asides.append(request)
            return ["<summary>Some work was done.</summary>" if request.wants_summary else "Untitled"]
        self.requests.append(request)
        reply = self.script.popleft() if self.script else "Done."
        try:
            reply = reply(request) if callable(reply) else reply
        except Exception as fault:  # a broken answer would make the client retry for minutes
            self.faults.append(fault)
            self.script.clear()
            reply = "The script failed."
        parts = reply if isinstance(reply, list) else [reply]
        return [self.translate(part) if isinstance(part, Call) else part for part in parts]


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length") or 0)) or "{}")
        endpoint = self.path.partition("?")[0].rpartition("/")[2]
        if endpoint == "count_tokens":
            self._send("application/json", '{"input_tokens": 10}')
        elif endpoint == "messages" and not body.get("stream"):
            self._send("application/json", json.dumps(_message(body, [{"type": "text", "text": "Yes"}], "end_turn")))
        elif endpoint in ("messages", "responses"):
            stream = _anthropic_events if endpoint == "messages" else _openai_events
            events = stream(body, self.server.answer(Request(body)))
            self._send("text/event-stream", "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events))
        elif endpoint.endswith(":streamGenerateContent"):
            answer = _gemini_answer(self.server.answer(Request(body)))
            self._send("text/event-stream", f"data: {json.dumps(answer)}\n\n")
        elif endpoint.endswith(":generateContent"):
            self._send("application/json", json.dumps(_gemini_answer(["{}"])))
        else:
            self.send_error(404)

    def _send(self, kind, text):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(text.encode())


def _message(body, content, stop_reason):
    usage = {"input_tokens": 200, "output_tokens": 1}
    head = {"id": _new_id("msg"), "type": "message", "role": "assistant", "model": body.get("model")}
    return {**head, "content": content, "stop_reason": stop_reason, "stop_sequence": None, "usage": usage}


def _anthropic_events(body, reply):
    yield {"type": "message_start", "message": _message(body, [], None)}
    for index, part in enumerate(reply):
        if isinstance(part, Call):
            block = {"type": "tool_use", "id": _new_id("toolu"), "name": part.tool, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(part.input)}
        else:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": part}
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    reason = "tool_use" if any(isinstance(part, Call) for part in reply) else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 25}}
    yield {"type": "message_stop"}


def _openai_events(_body, reply):
    response = {"id": _new_id("resp")}
    yield {"type": "response.created", "response": response}
    items = [{"id": _new_id("item"), **_openai_item(part)} for part in reply]
    for item in items:
        yield {"type": "response.output_item.done", "item": item}
    usage = {"input_tokens": 200, "output_tokens": 25, "total_tokens": 225}
    yield {
        "type": "response.completed",
        "response": {**response, "status": "completed", "output": items, "usage": usage},
    }


def _openai_item(part):
    if not isinstance(part, Call):
        return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": part}]}
    call = {"call_id": _new_id("call"), "name": part.tool}
    if isinstance(part.input, str):
        return {**call, "type": "custom_tool_call", "input": part.input}
    return {**call, "type": "function_call", "arguments": json.dumps(part.input)}


def _gemini_answer(reply):
    parts = [
        {"functionCall": {"name": part.tool, "args": part.input}} if isinstance(part, Call) else {"text": part}
        for part in reply
    ]
    usage = {"promptTokenCount": 200, "candidatesTokenCount": 25, "totalTokenCount": 225}
    return {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": usage,
    }


def _new_id(prefix):
    return f"{prefix}_{next(_numbers):020d}"


def _blocks(item):
    content = item.get("content") or item.get("parts")
    return content if isinstance(content, list) else []


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)
