"""An OTLP/HTTP receiver on loopback, which decodes what it is sent."""

import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest


@dataclass
class Answer:
    status: int | None = 200
    """`None` sends the body with no HTTP around it."""
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    gate: threading.Event | None = None


@dataclass
class Request:
    path: str
    headers: dict
    body: bytes


def attributes(holder):
    def plain(value):
        held = getattr(value, value.WhichOneof("value"))
        return [plain(each) for each in held.values] if value.HasField("array_value") else held

    return {each.key: plain(each.value) for each in holder.attributes}


class Collector(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.answers = [Answer()]
        """Each is given once, and the last from then on."""
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    @property
    def spans(self):
        sent = (ExportTraceServiceRequest.FromString(each.body) for each in self.requests)
        return [span for each in sent for source in each.resource_spans for span in source.scope_spans[0].spans]

    @property
    def bytes(self):
        return b"".join(each.body for each in self.requests)

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        headers, answers = {name.lower(): value for name, value in self.headers.items()}, self.server.answers
        self.server.requests.append(Request(self.path, headers, self.rfile.read(int(headers["content-length"]))))
        answer = answers.pop(0) if len(answers) > 1 else answers[0]
        if answer.gate:
            answer.gate.wait(30)
        with suppress(OSError):
            if answer.status:
                self.send_response(answer.status)
                for name, value in ({"Content-Type": "application/x-protobuf"} | answer.headers).items():
                    self.send_header(name, value)
                self.end_headers()
            self.wfile.write(answer.body)

    def log_message(self, *_):
        pass
