"""A chat completions server on loopback, whose behaviour a test supplies."""

import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DRIP = 200, None  # keep-alive newlines, and never an answer


def completion(text, finish="stop", usage=True):
    choice = {"index": 0, "message": {"role": "assistant", "content": text}}
    body = {"id": "1", "object": "chat.completion", "choices": [choice | {"finish_reason": finish}]}
    counted = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
    return 200, body | ({"usage": counted} if usage else {})


def refusal(status, message):
    return status, {"error": {"message": message}}


class ChatServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.respond = lambda request: completion("")
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def script(self, *responses):
        """Answer with each in turn, and then go on with the last. A string is a completion."""
        queue = [completion(r) if isinstance(r, str) else r for r in responses]
        self.respond = lambda request: queue.pop(0) if len(queue) > 1 else queue[0]

    @property
    def prompts(self):
        return [request["messages"][0]["content"] for request in self.requests]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        status, body = self.server.respond(request)
        if body is None:
            return self._drip()
        content = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header(
            "Content-Type", "text/html" if isinstance(body, str) else "application/json"
        )
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(content)
        return None

    def _drip(self):
        self.send_response(200)
        self.end_headers()
        with suppress(OSError):
            for _ in range(100):
                self.wfile.write(b"\n")
                time.sleep(0.05)

    def log_message(self, *arguments):
        pass
