import threading
import time
from email.utils import formatdate

import numpy as np
import pytest
from support.model_server import KEY, ModelServer, Reply

from pytest_orcha_golden.errors import ModelError, WriteError
from pytest_orcha_golden.llm import ModelUnavailableError, cache, endpoint, open_model
from pytest_orcha_golden.suite.spec import LlmSettings
from pytest_orcha_golden.threads import map_in_threads

SCHEMA = {"type": "object", "properties": {"ok": {"type": "boolean"}}, "required": ["ok"]}


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(endpoint, "FIRST_PAUSE", 0.001)
    with ModelServer() as running:
        yield running


@pytest.fixture
def model(server, tmp_path):
    def make(fresh=False, **settings):
        settings = {"base_url": server.url, "model": "m", **settings}
        return open_model(LlmSettings(**settings), tmp_path, fresh=fresh)

    return make


def test_no_model_is_none():
    assert open_model(LlmSettings(), None) is None


def test_an_answer_is_paid_for_once(server, model):
    first, second = (model().ask("q", schema=SCHEMA) for _ in range(2))
    assert (first.text, first.tokens, first.cached) == ('{"ok": true}', 120, False)
    assert (second.text, second.tokens, second.cached) == ('{"ok": true}', 120, True)
    assert [(call.prompt, call.schema) for call in server.calls] == [("q", SCHEMA)]


def test_the_cache_tells_apart_prompt_model_schema_image_and_server(server, model):
    model().ask("q", schema=SCHEMA)
    with ModelServer() as other:
        answers = [
            model().ask("r", schema=SCHEMA),
            model(model="n").ask("q", schema=SCHEMA),
            model().ask("q", schema={"type": "object"}),
            model().ask("q", schema=SCHEMA, images=[b"\x89PNG", b"\xff\xd8\xff"]),
            model(base_url=other.url).ask("q", schema=SCHEMA),
        ]
    assert not any(answer.cached for answer in answers)
    assert server.calls[-1].images == ["data:image/png;base64,iVBORw==", "data:image/jpeg;base64,/9j/"]


def test_fresh_replaces_the_cached_answer(server, model):
    server.script.append({"ok": False})
    model().ask("q", schema=SCHEMA)
    model(fresh=True).ask("q", schema=SCHEMA)
    assert model().ask("q", schema=SCHEMA).text == '{"ok": true}'
    assert len(server.calls) == 2


@pytest.mark.parametrize("text", ["Sorry.", "", '{"ok": 1}', '{"ok": tr', "[" * 100_000], ids=range(5))
def test_a_malformed_answer_is_returned_but_not_cached(server, model, text):
    server.script.append(text)
    assert model().ask("q", schema=SCHEMA).text == text
    assert model().ask("q", schema=SCHEMA).text == '{"ok": true}'


def test_an_unusable_answer_leaves_the_cache_after_an_hour(model, monkeypatch):
    model().ask("bad", schema=SCHEMA, usable=lambda answer: False)
    model().ask("good", schema=SCHEMA)
    assert model().ask("bad", schema=SCHEMA).cached
    later = time.time() + 3601
    monkeypatch.setattr(cache.time, "time", lambda: later)
    assert not model().ask("bad", schema=SCHEMA).cached
    assert model().ask("good", schema=SCHEMA).cached


def test_a_fence_around_json_is_no_fault(server, model):
    server.script.append('```json\n{"ok": true}\n```')
    assert model().ask("q", schema=SCHEMA).json_text.strip() == '{"ok": true}'
    assert model().ask("q", schema=SCHEMA).cached


@pytest.mark.parametrize("failure", [Reply(status=429), Reply(status=500), Reply(status=408)])
def test_a_passing_failure_is_retried(server, model, failure):
    server.script.extend([failure, failure])
    assert model().ask("q", schema=SCHEMA).text == '{"ok": true}'
    assert len(server.calls) == 3


@pytest.mark.parametrize(("status", "attempts"), [(429, 7), (500, 3), (400, 1)])
def test_a_lasting_failure_is_an_error_of_that_call(server, model, status, attempts):
    server.script.extend([Reply(status=status)] * attempts)
    client = model()
    with pytest.raises(ModelError, match=f"answered {status}.*scripted failure"):
        client.ask("q", schema=SCHEMA)
    assert len(server.calls) == attempts
    assert client.ask("q", schema=SCHEMA).text == '{"ok": true}'


def test_a_timeout_names_the_setting(server, model):
    server.answer = lambda call: Reply(hang=True)
    with pytest.raises(ModelError, match=r"timed out.*3 attempts.*llm\.timeout"):
        model(timeout=0.05).ask("q", schema=SCHEMA)


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_waited_for(server, model, as_date):
    model().check()
    wait = formatdate(time.time() + 1.5, usegmt=True) if as_date else "0.5"
    started = time.monotonic()
    server.script.append(Reply(status=429, headers={"Retry-After": wait}))
    model().ask("q", schema=SCHEMA)
    assert server.calls[-1].time - started >= 0.4


@pytest.mark.parametrize(
    "reply",
    [
        Reply(status=401),
        Reply(status=404),
        Reply(status=307, headers={"Location": "/v1/embeddings"}),
        Reply(status=429, headers={"Retry-After": "86400"}),
        Reply(status=429, body=b'{"error": {"code": "insufficient_quota"}}'),
    ],
)
def test_a_refusal_stops_all_further_calls(server, model, reply):
    server.script.append(reply)
    client = model()
    for prompt in "ab":
        with pytest.raises(ModelUnavailableError):
            client.ask(prompt, schema=SCHEMA)
    assert (len(server.calls), server.embedding_calls) == (1, [])


def test_a_server_that_keeps_failing_is_given_up(server, model):
    server.answer = lambda call: Reply(status=500)
    client = model()
    for number in range(20):
        with pytest.raises(ModelError) as raised:
            client.ask(str(number), schema=SCHEMA)
    assert raised.type is ModelUnavailableError
    assert len(server.calls) == 8 * 3


def test_calls_overlap_up_to_the_concurrency(server, model):
    together, lock, in_flight = threading.Barrier(3, timeout=60), threading.Lock(), [0]

    def answer(call):
        with lock:
            in_flight.append(in_flight[-1] + 1)
        together.wait()
        with lock:
            in_flight.append(in_flight[-1] - 1)
        return {"ok": True}

    server.answer = answer
    client = model(concurrency=3)
    map_in_threads(lambda number: client.ask(str(number), schema=SCHEMA), range(9), 9)
    assert max(in_flight) == 3


def test_requests_are_spaced_by_the_rate(server, model):
    client = model(requests_per_minute=600)
    client.check()
    started = time.monotonic()
    map_in_threads(lambda number: client.ask(str(number), schema=SCHEMA), range(4), 4)
    times = sorted(call.time for call in server.calls[1:])
    assert all(when - started >= 0.1 * turn for turn, when in enumerate(times))
    assert len(times) == 4


@pytest.mark.parametrize("variable", [None, "ORCHA_LLM_API_KEY", "MY_MODEL"])
def test_only_the_key_meant_for_this_server_is_sent(server, model, monkeypatch, variable):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "for-another-server")
    monkeypatch.setenv(
        "OPENAI_CUSTOM_HEADERS", "X-Key: for-another-server\nauthorization: for-another-server"
    )
    if variable:
        monkeypatch.setenv(variable, f"{KEY}\n")
    model(api_key_env="MY_MODEL" if variable else None).ask("q", schema=SCHEMA)
    assert server.calls[0].headers.get("authorization") == (variable and f"Bearer {KEY}")
    assert "for-another-server" not in str(server.calls[0])


def test_an_echoed_key_reaches_no_message_or_file(server, model, monkeypatch, tmp_path):
    monkeypatch.setenv("MY_MODEL", KEY)
    server.script.extend([{"ok": True, "echo": KEY}, Reply(status=401, body=f"{'x' * 290}{KEY}".encode())])
    client = model(api_key_env="MY_MODEL")
    assert KEY not in client.ask("q", schema=SCHEMA).text
    with pytest.raises(ModelError) as raised:
        client.ask("r", schema=SCHEMA)
    assert KEY[:8] not in str(raised.value)
    assert KEY.encode() not in (tmp_path / cache.FILE_NAME).read_bytes()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"base_url": None}, "no address"),
        ({"base_url": "127.0.0.1:1/v1"}, "must be an address"),
        ({"base_url": "http://127.0.0.1:port/v1"}, "must be an address"),
        ({"api_key_env": "UNSET_VARIABLE"}, "UNSET_VARIABLE, which"),
        ({"api_key_env": "sk-pasted-key"}, "The variable, which"),
        ({"model": None, "embedding_model": "e"}, "No model is named"),
    ],
)
def test_bad_settings_name_the_remedy(server, model, settings, message):
    with pytest.raises(ModelUnavailableError, match=message):
        model(**settings).ask("q", schema=SCHEMA)
    assert server.calls == []


@pytest.mark.parametrize("body", [b"<html>", b"{}", b"", b'{"choices": 1}'])
def test_another_protocol_is_a_clear_error(server, model, body):
    server.script.append(Reply(body=body))
    with pytest.raises(ModelError, match="OpenAI protocol"):
        model().ask("q", schema=SCHEMA)


def test_a_broken_cache_names_its_file(model, tmp_path):
    (tmp_path / cache.FILE_NAME).write_text("not a database" * 100)
    with pytest.raises(WriteError, match="delete the file"):
        model().ask("q", schema=SCHEMA)


def test_embeddings_are_batched_ordered_and_cached(server, model):
    server.embed = lambda text: [float(text), 1.0]
    texts = [str(number % 150) for number in range(200)]
    rows = model(embedding_model="e").embed(texts)
    assert np.allclose(rows[:, 0] / rows[:, 1], [float(text) for text in texts])
    assert np.allclose(np.linalg.norm(rows, axis=1), 1)
    assert sorted(len(call.body["input"]) for call in server.embedding_calls) == [50, 100]
    model(embedding_model="e").embed([*texts, "999"])
    assert [call.body["input"] for call in server.embedding_calls[2:]] == [["999"]]


def test_too_few_embeddings_are_refused(server, model):
    server.script.append(Reply(body=b'{"data": [{"index": 0, "embedding": [1]}]}'))
    with pytest.raises(ModelError, match="each of 2 texts"):
        model(embedding_model="e").embed(["a", "b"])


def test_check_calls_both_models_and_needs_structured_output(server, model):
    assert model(embedding_model="e").check() == f"m answers and e embeds at {server.url}"
    server.script.append("Hello!")
    with pytest.raises(ModelError, match="structured output"):
        model().check()


def test_a_local_server_is_not_reached_through_a_proxy(server, model, monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with ModelServer() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        model().ask("q", schema=SCHEMA)
    assert (len(server.calls), proxy.calls) == (1, [])
