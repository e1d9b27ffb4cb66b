"""A scripted model on loopback."""

import base64
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.reading import read

ANALYST = "You are an analyst"


@dataclass
class Raw:
    """A reply sent as it is, for faults. `cut` promises more bytes than it sends."""

    status: int
    body: str = ""
    headers: dict = field(default_factory=dict)
    cut: bool = False


def completion(text, prompt_tokens=100, finish="stop"):
    choice = {"index": 0, "finish_reason": finish, "message": {"role": "assistant", "content": text}}
    usage = {"prompt_tokens": prompt_tokens, "completion_tokens": len(text) // 4}
    return Raw(200, json.dumps({"choices": [choice], "usage": usage}))


class ScriptedModel:
    """Answers from `queue` while it lasts, and then from `by_key`, by the first key of the reply's schema.

    An answer is a dict, a text, a Raw, or a function from the prompt to one of those. Other requests get `otherwise`.
    As a reader it passes the controls, and gives a sentence the claims in `readings`, by any words that it holds.
    The analyst, whose requests have no schema, is answered from `cells` while that lasts, and then writes no more.
    """

    def __init__(self):
        self.queue, self.by_key, self.otherwise, self.requests, self.keys = [], {}, "I cannot say.", [], []
        self.readings = {}
        self.cells = []
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        self.url = f"http://127.0.0.1:{self.server.server_port}/v1"
        self.flags = ["--model", "scripted", "--base-url", self.url]
        self.environment = {"SCIENTIST_MODEL": "scripted", "SCIENTIST_BASE_URL": self.url}
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def prompts(self):
        return [_text_of(request) for request in self.requests]

    @property
    def images(self):
        """For each request, the PNG files that came with it."""
        contents = [request["messages"][-1]["content"] for request in self.requests]
        urls = [[part["image_url"]["url"] for part in c[1:]] if isinstance(c, list) else [] for c in contents]
        return [[base64.b64decode(url.partition(",")[2]) for url in each] for each in urls]

    def stop(self):
        self.server.shutdown()
        self.server.server_close()

    def _answer(self, request):
        self.requests.append(request)
        keys = request.get("response_format", {}).get("json_schema", {}).get("schema", {}).get("properties", {})
        by_key = {"readings": lambda prompt: read(prompt, self.readings)} | self.by_key
        if _text_of(request).startswith(ANALYST):
            answer = self.cells.pop(0) if self.cells else "### answer\nThere is nothing to add."
        else:
            answer = self.queue.pop(0) if self.queue else by_key.get(next(iter(keys), None), self.otherwise)
        answer = answer(_text_of(request)) if callable(answer) else answer
        if isinstance(answer, Raw):
            return answer
        return completion(answer if isinstance(answer, str) else json.dumps(answer), len(_text_of(request)) // 4)

    def _handler(model):
        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                model.keys.append(self.headers["Authorization"])
                raw = model._answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
                self.send_response(raw.status)
                length = len(raw.body.encode()) + 50 * raw.cut
                for name, value in {
                    "Content-Type": "application/json",
                    "Content-Length": length,
                    **raw.headers,
                }.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(raw.body.encode())

            def log_message(self, *_):
                pass

        return Handler


def _text_of(request):
    content = request["messages"][-1]["content"]
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
