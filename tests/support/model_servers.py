"""A fake language model server with scripted replies. Only test_real_model.py uses a real one."""

import contextlib
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HARMLESS = "Look at what your code does with the value in this test."


def completion(content, finish_reason="stop", **more):
    """Return the body of a chat completion with this text."""
    message = {"role": "assistant", "content": content, **more}
    return {"choices": [{"index": 0, "message": message, "finish_reason": finish_reason}]}


def answer(body, status=200, **headers):
    """Return a reply function that sends this body, status and headers."""

    def respond(handler):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        handler.send_response(status)
        for name, value in {"Content-Length": len(data), **headers}.items():
            handler.send_header(name.replace("_", "-"), str(value))
        handler.end_headers()
        handler.wfile.write(data)

    return respond


def silence(handler):
    """A reply function that sends nothing until the test ends."""
    handler.server.is_over.wait()


def for_ever(start, chunk, pause):
    """Return a reply function that sends `start`, and then `chunk` again and again until the test ends."""

    def respond(handler):
        handler.wfile.write(start)
        while not handler.server.is_over.wait(pause):
            handler.wfile.write(chunk)

    return respond


class Server(ThreadingHTTPServer):
    """Gives the replies in turn, repeating the last, and records the requests.

    A reply is either the model's text, or a function that writes the HTTP response.
    """

    def __init__(self, replies, tags, host):
        super().__init__((host, 0), _Handler)
        self.replies, self.tags = list(replies) or [HARMLESS], tags
        self.paths, self.prompts, self.received = [], [], ""
        self.is_over = threading.Event()
        self.address = f"http://{host}:{self.server_port}"
        self.url = f"{self.address}/v1"
        self.flags = ["--model", "tiny", "--model-url", self.url]

    def said(self, number=-1):
        """Return the text of a prompt that was received, by default the last."""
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
    """Run a Server in a thread. `tags` is the reply function for GET requests."""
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
    """Yield a URL on which nothing listens. The port is reserved, so nothing else can take it."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{holder.getsockname()[1]}/v1"
