"""Serves a scripted model to a real agent, in OpenAI's two formats and in Anthropic's, and counts the tokens."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class ScriptedModel:
    """Answers each request that offers tools with the next of `replies`.

    A reply is a text, a tool's name with its arguments, or the status of an error. A request with no tools, such as
    one for a title, is an aside and gets a fixed text.
    """

    def __init__(self):
        self.replies = []
        self.requests = []
        self.counted = []
        self._lock = threading.Lock()
        server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        server.model = self
        self.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()

    def answer(self, request):
        """Returns the request's number, its reply and its tokens, which differ for each request."""
        with self._lock:
            self.requests.append(request)
            number = len(self.requests)
            is_aside = not request.get("tools")
            reply = "Apply the discount" if is_aside else self.replies.pop(0) if self.replies else "Done."
            tokens = {"input": 700 + 13 * number, "cacheRead": 300 + 7 * number, "output": 40 + number}
            if not isinstance(reply, int):
                self.counted.append(tokens | {"isAside": is_aside})
            return number, reply, tokens


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send(404, "{}")

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        formats = {"completions": _chat_events, "responses": _responses_events, "messages": _messages_events}
        events_of = formats.get(self.path.partition("?")[0].rpartition("/")[2])
        if not events_of:
            self._send(404, "{}")
            return
        number, reply, tokens = self.server.model.answer(request)
        if isinstance(reply, int):
            self._send(reply, json.dumps({"error": {"type": "server_error", "message": "The model is overloaded."}}))
            return
        events = events_of(number, request.get("model"), reply, tokens)
        if events_of is not _chat_events:
            body = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
            self._send(200, body, "text/event-stream")
        elif request.get("stream"):
            body = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
            self._send(200, body + "data: [DONE]\n\n", "text/event-stream")
        else:
            choice = events[1]["choices"][0] | {"message": events[0]["choices"][0]["delta"]}
            self._send(200, json.dumps(events[-1] | {"object": "chat.completion", "choices": [choice]}))

    def _send(self, status, body, content_type="application/json"):
        data = body.encode()
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


def _chat_events(number, model, reply, tokens):
    if isinstance(reply, str):
        delta, reason = {"content": reply}, "stop"
    else:
        function = {"name": reply[0], "arguments": json.dumps(reply[1])}
        call = {"index": 0, "id": f"call_{number}", "type": "function", "function": function}
        delta, reason = {"tool_calls": [call]}, "tool_calls"
    prompt = tokens["input"] + tokens["cacheRead"]
    usage = {
        "prompt_tokens": prompt,
        "prompt_tokens_details": {"cached_tokens": tokens["cacheRead"]},
        "completion_tokens": tokens["output"],
        "total_tokens": prompt + tokens["output"],
    }
    chunk = {"id": f"chatcmpl-{number}", "object": "chat.completion.chunk", "created": 1, "model": model}
    return [
        chunk | {"choices": [{"index": 0, "delta": {"role": "assistant"} | delta, "finish_reason": None}]},
        chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]},
        chunk | {"choices": [], "usage": usage},
    ]


def _responses_events(number, _model, reply, tokens):
    if isinstance(reply, str):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply}]}
    elif isinstance(reply[1], str):
        item = {"type": "custom_tool_call", "name": reply[0], "input": reply[1], "call_id": f"call_{number}"}
    else:
        arguments = json.dumps(reply[1])
        item = {"type": "function_call", "name": reply[0], "arguments": arguments, "call_id": f"call_{number}"}
    prompt = tokens["input"] + tokens["cacheRead"]
    usage = {
        "input_tokens": prompt,
        "input_tokens_details": {"cached_tokens": tokens["cacheRead"]},
        "output_tokens": tokens["output"],
        "total_tokens": prompt + tokens["output"],
    }
    return [
        {"type": "response.created", "response": {"id": f"resp_{number}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}},
    ]


def _messages_events(number, model, reply, tokens):
    if isinstance(reply, str):
        block, delta, reason = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}, "end_turn"
    else:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": reply[0], "input": {}}
        delta, reason = {"type": "input_json_delta", "partial_json": json.dumps(reply[1])}, "tool_use"
    usage = {"input_tokens": tokens["input"], "cache_read_input_tokens": tokens["cacheRead"], "output_tokens": 1}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": model, "content": []}
    return [
        {"type": "message_start", "message": message | {"usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": tokens["output"]}},
        {"type": "message_stop"},
    ]
