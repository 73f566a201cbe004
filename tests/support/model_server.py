"""A loopback server that speaks the OpenAI protocol, with scripted answers.

    with ModelServer(lambda call: {"ok": True}) as server:
        server.script.append(Reply(status=429, headers={"Retry-After": "0.01"}))
        ...  # use server.url or server.environment(), then look at server.calls

An answer is the model's text, a value to send as its JSON, or a `Reply`.
"""

import json
import threading
import zlib
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from time import monotonic

KEY = "sk-test-0123456789abcdef"


@dataclass
class Reply:
    """`body` replaces the whole HTTP body. With `hang`, nothing is sent while the server runs."""

    status: int = 200
    headers: dict = field(default_factory=dict)
    body: bytes = b'{"error": {"message": "scripted failure"}}'
    hang: bool = False


@dataclass
class Call:
    path: str
    headers: dict
    body: dict
    time: float

    @property
    def parts(self):
        content = self.body["messages"][-1]["content"]
        return [{"type": "text", "text": content}] if isinstance(content, str) else content

    @property
    def prompt(self):
        return "\n".join(part["text"] for part in self.parts if part["type"] == "text")

    @property
    def images(self):
        """The data URLs that were sent."""
        return [part["image_url"]["url"] for part in self.parts if part["type"] == "image_url"]

    @property
    def schema(self):
        return self.body["response_format"]["json_schema"]["schema"]


def word_vector(text):
    """Texts that share words get similar vectors."""
    vector = [0.0] * 256
    for word in text.lower().split():
        vector[zlib.crc32(word.encode()) % len(vector)] += 1
    return vector


class ModelServer:
    def __init__(self, answer=lambda call: {"ok": True}, embed=word_vector):
        self.answer = answer
        self.embed = embed
        self.script = deque()  # these are used up first, in order
        self.calls = []  # chat completions
        self.embedding_calls = []
        self._stopped = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.model = self
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"

    def environment(self):
        return {"ORCHA_LLM_BASE_URL": self.url, "ORCHA_LLM_MODEL": "test-model", "ORCHA_LLM_API_KEY": KEY}

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._stopped.set()
        self._http.shutdown()
        self._http.server_close()

    def reply_to(self, call):
        if call.path not in ("/v1/chat/completions", "/v1/embeddings"):
            return Reply(status=404)
        embedding = call.path == "/v1/embeddings"
        (self.embedding_calls if embedding else self.calls).append(call)
        try:
            answer = self.script.popleft()
        except IndexError:
            answer = self._embeddings(call) if embedding else self.answer(call)
        if isinstance(answer, Reply):
            if answer.hang:
                self._stopped.wait()
            return answer
        message = {"role": "assistant", "content": answer if isinstance(answer, str) else json.dumps(answer)}
        return _json_reply(
            object="chat.completion",
            model=call.body["model"],
            choices=[{"index": 0, "message": message, "finish_reason": "stop"}],
            usage={"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120},
        )

    def _embeddings(self, call):
        data = [{"index": i, "embedding": self.embed(text)} for i, text in enumerate(call.body["input"])]
        # The protocol orders by `index`, not by position.
        return _json_reply(object="list", data=data[::-1])


def _json_reply(**body):
    return Reply(body=json.dumps(body).encode())


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = self.server.model.reply_to(Call(self.path, headers, body, monotonic()))
        if reply.hang:
            return
        self.send_response(reply.status)
        own = {"Content-Type": "application/json", "Content-Length": str(len(reply.body))}
        for name, value in (own | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.body)

    def log_message(self, *arguments):
        pass
