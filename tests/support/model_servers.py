"""A model server that misbehaves on purpose. The real one is in `test_real_model.py`."""

import contextlib
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HARMLESS = "Look at what your code does with the value in this test."


def completion(content, finish_reason="stop", **more):
    message = {"role": "assistant", "content": content, **more}
    return {"choices": [{"index": 0, "message": message, "finish_reason": finish_reason}]}


def answer(body, status=200, **headers):
    def respond(handler):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        handler.send_response(status)
        for name, value in {"Content-Length": len(data), **headers}.items():
            handler.send_header(name.replace("_", "-"), str(value))
        handler.end_headers()
        handler.wfile.write(data)

    return respond


def silence(handler):
    handler.server.is_over.wait()


def for_ever(start, chunk, pause):
    def respond(handler):
        handler.wfile.write(start)
        while not handler.server.is_over.wait(pause):
            handler.wfile.write(chunk)

    return respond


class Server(ThreadingHTTPServer):
    """Each reply is words, or a function that answers. The last is given again and again."""

    def __init__(self, replies, tags, host):
        super().__init__((host, 0), _Handler)
        self.replies, self.tags = list(replies) or [HARMLESS], tags
        self.paths, self.prompts, self.received = [], [], ""
        self.is_over = threading.Event()
        self.address = f"http://{host}:{self.server_port}"
        self.url = f"{self.address}/v1"
        self.flags = ["--model", "tiny", "--model-url", self.url]

    def said(self, number=-1):
        return "\n".join(message["content"] for message in self.prompts[number]["messages"])


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._respond(self.server.tags or answer({"error": "not found"}, 404), b"")

    def do_POST(self):
        server, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        server.prompts.append(json.loads(body))
        reply = server.replies.pop(0) if len(server.replies) > 1 else server.replies[0]
        self._respond(answer(completion(reply)) if isinstance(reply, str) else reply, body)

    def _respond(self, respond, body):
        self.server.paths.append(self.path)
        self.server.received += f"{self.requestline}\n{self.headers}\n{body.decode()}\n"
        with contextlib.suppress(ConnectionError):
            respond(self)

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving(*replies, tags=None, host="127.0.0.1"):
    with Server(replies, tags, host) as server:
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        try:
            yield server
        finally:
            server.is_over.set()
            server.shutdown()
            thread.join()


@contextlib.contextmanager
def dead_port():
    """It is ours for as long as the test lasts, and nothing listens on it."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{holder.getsockname()[1]}/v1"
