"""Structured answers and embeddings, each paid for once."""

import base64
import math
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import msgspec
from msgspec import Struct

from pytest_orcha_golden.errors import ModelError
from pytest_orcha_golden.llm.cache import Cache, cache_key
from pytest_orcha_golden.llm.endpoint import Endpoint, EndpointSettings, ModelUnavailableError
from pytest_orcha_golden.threads import map_in_threads

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

# Long enough that a repeat gives the same score, short enough that a slip is not kept for good.
_UNUSABLE_ANSWER_SECONDS = 3600.0
# Gemini's limit, and the lowest among the common servers.
_TEXTS_PER_REQUEST = 100
_FENCED = re.compile(r"```(?:json)?(.*)```", re.S | re.I)
_IMAGE_TYPES = {b"\xff\xd8": "jpeg", b"GI": "gif", b"RI": "webp"}

Reply = TypeVar("Reply")


class ModelSettings(EndpointSettings, Protocol):
    @property
    def model(self) -> str | None: ...
    @property
    def embedding_model(self) -> str | None: ...


class Answer(Struct, frozen=True, kw_only=True):
    """`text` is what the model said, valid or not. A cached answer keeps its first tokens and seconds."""

    text: str
    input_tokens: int = 0
    output_tokens: int = 0
    seconds: float = 0.0
    cached: bool = False

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def json_text(self) -> str:
        """The text without the Markdown fence that some models put around JSON."""
        fenced = _FENCED.fullmatch(self.text.strip())
        return fenced[1] if fenced else self.text


class _Message(Struct):
    content: str | None = None
    refusal: str | None = None


class _Choice(Struct):
    message: _Message | None = None


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None


class _Completion(Struct):
    choices: list[_Choice]
    usage: _Usage | None = None


class _Embedding(Struct):
    embedding: list[float]
    index: int = 0


class _Embeddings(Struct):
    data: list[_Embedding]


def open_model(settings: ModelSettings, cache_folder: Path | None, *, fresh: bool = False) -> "Model | None":
    """None where the settings name no model. With `fresh`, every question is asked again."""
    if not (settings.model or settings.embedding_model):
        return None
    return Model(settings, cache_folder, fresh=fresh)


class Model:
    """Thread-safe: at most `concurrency` requests are in flight, however many threads call."""

    def __init__(self, settings: ModelSettings, cache_folder: Path | None, *, fresh: bool = False) -> None:
        self.name = settings.model
        self.embedding_name = settings.embedding_model
        self.concurrency = settings.concurrency
        self._endpoint = Endpoint(settings)
        self._cache = Cache(cache_folder)
        self._fresh = fresh

    def ask(
        self,
        prompt: str,
        *,
        schema: Mapping[str, Any],
        images: Sequence[bytes] = (),
        usable: Callable[[Answer], bool] = lambda answer: True,
    ) -> Answer:
        """Ask for JSON of this schema, whose objects must require all their keys and allow no others.

        The caller checks the answer. One that breaks the schema is not cached, and one that fits it but
        is not `usable` is cached for an hour.
        """
        request = self._chat_request(prompt, schema, images)
        key = cache_key(self._endpoint.url, request)
        if not self._fresh and (stored := self._cache.get([key])):
            return msgspec.structs.replace(msgspec.json.decode(stored[key], type=Answer), cached=True)
        answer = self._chat(request)
        seconds = math.inf if usable(answer) else _UNUSABLE_ANSWER_SECONDS
        self._cache.put({key: msgspec.json.encode(answer)}, seconds if _fits(answer, schema) else 0)
        return answer

    def embed(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        """One row of length 1 for each text."""
        import numpy as np

        keys = [cache_key(self._endpoint.url, self.embedding_name, text) for text in texts]
        vectors = self._cache.get(keys)
        missing = list(
            {key: text for key, text in zip(keys, texts, strict=True) if key not in vectors}.items()
        )

        def fetch(start: int) -> None:
            batch = dict(missing[start : start + _TEXTS_PER_REQUEST])
            fetched = dict(zip(batch, self._embeddings(list(batch.values())), strict=True))
            self._cache.put(fetched)
            vectors.update(fetched)

        map_in_threads(fetch, range(0, len(missing), _TEXTS_PER_REQUEST), self.concurrency)
        if len(sizes := set(map(len, vectors.values()))) > 1:
            raise ModelError(
                f"The embeddings of {self.embedding_name} differ in length. "
                "If the server's model was replaced, give the new one another name."
            )
        rows = np.frombuffer(b"".join(vectors[key] for key in keys), dtype="<f4")
        return rows.reshape(len(keys), max(sizes, default=0) // 4)

    def check(self) -> str:
        """Make one small call to each model, past the cache, and say what answered. Raises ModelError."""
        found = []
        if self.name:
            schema = {
                "type": "object",
                "properties": {"ok": {"type": "boolean"}},
                "required": ["ok"],
                "additionalProperties": False,
            }
            answer = self._chat(self._chat_request('Answer with the JSON {"ok": true}.', schema, ()))
            if not _fits(answer, schema):
                raise ModelError(
                    f"{self.name} did not keep to the JSON schema that it was given: {answer.text[:80]!r}. "
                    "Use a model and a server that support structured output."
                )
            found.append(f"{self.name} answers")
        if self.embedding_name:
            self._embeddings(["check"])
            found.append(f"{self.embedding_name} embeds")
        return f"{' and '.join(found)} at {self._endpoint.url}"

    def _chat_request(
        self, prompt: str, schema: Mapping[str, Any], images: Sequence[bytes]
    ) -> dict[str, Any]:
        if not self.name:
            raise ModelUnavailableError(
                "No model is named. Set llm.model in the manifest, or ORCHA_LLM_MODEL."
            )
        parts = [{"type": "text", "text": prompt}, *map(_image_part, images)]
        return {
            "model": self.name,
            "messages": [{"role": "user", "content": parts if images else prompt}],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "answer", "strict": True, "schema": schema},
            },
        }

    def _chat(self, request: Mapping[str, Any]) -> Answer:
        reply, seconds = self._post("/chat/completions", request, _Completion)
        message = (reply.choices[0].message if reply.choices else None) or _Message()
        usage = reply.usage or _Usage()
        sent = usage.prompt_tokens or 0
        return Answer(
            text=message.content or message.refusal or "",
            input_tokens=sent,
            # Some servers count a model's thinking in the total alone.
            output_tokens=max(usage.completion_tokens or 0, (usage.total_tokens or 0) - sent),
            seconds=seconds,
        )

    def _embeddings(self, texts: list[str]) -> list[bytes]:
        import numpy as np

        if not self.embedding_name:
            raise ModelUnavailableError(
                "No embedding model is named. Set llm.embedding-model in the manifest."
            )
        # Servers refuse an empty text.
        request = {"model": self.embedding_name, "input": [text or "-" for text in texts]}
        reply, _ = self._post("/embeddings", request, _Embeddings)
        rows = [item.embedding for item in sorted(reply.data, key=lambda item: item.index)]
        if len(rows) != len(texts) or len(set(map(len, rows))) != 1 or not all(map(any, rows)):
            raise ModelError(
                f"{self._endpoint.url} did not give one embedding for each of {len(texts)} texts. "
                f"Check that {self.embedding_name} is an embedding model."
            )
        matrix = np.array(rows)
        return [
            row.tobytes() for row in (matrix / np.linalg.norm(matrix, axis=1, keepdims=True)).astype("<f4")
        ]

    def _post(self, path: str, request: Mapping[str, Any], kind: type[Reply]) -> tuple[Reply, float]:
        reply, seconds = self._endpoint.post(path, request)
        try:
            return msgspec.json.decode(reply, type=kind), seconds
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise ModelError(
                f"{self._endpoint.url}{path} did not answer in the OpenAI protocol ({error}). "
                "Check llm.base-url: most end in /v1."
            ) from error


def _fits(answer: Answer, schema: Mapping[str, Any]) -> bool:
    import jsonschema_rs

    try:
        return jsonschema_rs.is_valid(dict(schema), msgspec.json.decode(answer.json_text))
    except (msgspec.DecodeError, ValueError, RecursionError):
        return False


def _image_part(image: bytes) -> dict[str, Any]:
    url = f"data:image/{_IMAGE_TYPES.get(image[:2], 'png')};base64,{base64.b64encode(image).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}
