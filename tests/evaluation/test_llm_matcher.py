import threading

import pytest
from support.model_server import KEY, Reply


def lines(*pairs):
    return {
        "lines": [{"line": n, "number": number, "confidence": 0.5, "reasoning": "r"} for n, number in pairs]
    }


def answer_first_accounts(server, answer):
    """Script the accounts call of the two-line invoice, whichever thread makes it first."""
    usual = server.answer
    server.answer = lambda call: answer if "Chart of" in call.prompt and "A3" in call.prompt else usual(call)


def test_two_calls_an_invoice_and_none_on_a_repeat(suite, server):
    suite.invoices[0].data["line-items"] *= 40
    first = suite.result()
    assert (first["setup"]["matcher"], len(server.calls)) == ("llm", 4)
    second = suite.result()
    assert len(server.calls) == 4
    assert second["scores"] == first["scores"]
    assert [(run["usage"]["input_tokens"], run["usage"]["cached_calls"]) for run in (first, second)] == [
        (400, 0),
        (0, 4),
    ]
    suite.result("--no-cache")
    assert len(server.calls) == 8


def test_the_calls_run_together(suite, server):
    together, usual = threading.Barrier(4, timeout=60), server.answer
    server.answer = lambda call: (together.wait(), usual(call))[1]
    assert suite.result()["usage"]["failed_calls"] == 0


def test_the_prompts_hold_the_choices_patterns_and_lines(suite, server):
    exchanges = suite.result()["invoices"][0]["exchanges"]
    accounts, centers = exchanges["account"]["prompt"], exchanges["cost_center"]["prompt"]
    assert {accounts, centers} <= {call.prompt for call in server.calls}
    assert "0400 | Maschinen\n4930 | Bürobedarf | Papier, Toner\n4910 | Porto\n" in accounts
    assert "100 | Verwaltung\n200 | Vertrieb\n" in centers
    assert '"description":"Kopierpapier A4","account":"4930","cluster_count":1' in accounts
    for prompt in (accounts, centers):
        assert 'Supplier: "Müller GmbH"' in prompt
        assert '{"line":2,"description":"Porto","amount":12.5}' in prompt
    assert '"reasoning": "as ever"' in exchanges["account"]["response"]["text"]


def test_no_prompt_depends_on_the_truth_the_current_values_or_own_bookings(suite, server):
    suite.result()
    suite.write("truth.csv", "invoice_number,supplier,account\nR-1,Müller GmbH,0400")
    suite.invoices[0].data["line-items"][0]["debit-account"] = {"number": "4910"}
    suite.write("bookings.csv", (suite.folder / "bookings.csv").read_text() + "R-1,Müller,Porto,0400,200")
    assert suite.result()["usage"]["cached_calls"] == 2


@pytest.mark.parametrize(
    ("answer", "flag"),
    [
        (lines((1, "4930")), "wrong-line-count"),
        (lines((2, "4910")), "wrong-line-count"),
        (lines((0, "4930"), (1, "4910")), "wrong-line-count"),
        (lines((1, "4930"), (1, "4910")), "wrong-line-count"),
        (lines((1, "4930"), (2, "4910"), (3, "4910")), "wrong-line-count"),
        (lines(), "wrong-line-count"),
        ("Both are 4930.", "invalid-json"),
        ('{"lines": [{"line": 1, "number": "4930"}, {"li', "invalid-json"),
        ({"lines": [{"number": "4930"}, {"number": "4910"}]}, "invalid-json"),
        (Reply(body=b'{"choices": [{"message": {"content": null}}]}'), "invalid-json"),
        (Reply(status=500), "call-failed"),
        (Reply(status=429), "call-failed"),
        (Reply(status=400), "call-failed"),
    ],
)
def test_a_bad_answer_is_flagged_and_wrong_on_every_line(suite, server, answer, flag):
    answer_first_accounts(server, answer)
    assert suite.guesses() == [(None, False, flag), (None, False, flag), ("4930", False, None)]
    scores = suite.result()["scores"]
    assert scores["account"]["flags"] == {flag: 2}
    assert scores["account"]["overall"]["matcher"]["lines"]["total"] == 3
    assert scores["cost_center"]["flags"] == {}


@pytest.mark.parametrize(
    ("answer", "first"),
    [
        (lines((2, "4910"), (1, "4930")), ("4930", True, None)),
        (lines((1, 4930), (2, "04910")), ("4930", True, None)),
        (lines((1, "9999"), (2, "4910")), ("9999", False, "not-in-chart")),
        (lines((1, None), (2, "4910")), (None, False, "no-answer")),
    ],
)
def test_each_line_keeps_its_own_answer(suite, server, answer, first):
    answer_first_accounts(server, answer)
    assert suite.guesses()[:2] == [first, ("4910", True, None)]


def test_a_rate_limit_and_a_server_error_are_outlasted(suite, server):
    server.script.extend([Reply(status=429, headers={"Retry-After": "0.01"}), Reply(status=500)])
    assert (suite.result()["usage"]["failed_calls"], len(server.calls)) == (0, 6)


@pytest.mark.parametrize(
    ("reply", "message"), [(Reply(hang=True), "timed out"), (Reply(status=401), "Check the key")]
)
def test_a_model_that_never_answers_is_not_a_score(suite, server, reply, message):
    suite.manifest(f"llm: {{timeout: {0.05 if reply.hang else 60}}}")
    server.answer = lambda call: reply
    ran = suite.run()
    assert (ran.status, message in ran.err) == (2, True)


def test_the_key_is_in_no_output_or_file(suite, server):
    answer_first_accounts(server, Reply(status=400, body=f"bad request with {KEY}".encode()))
    ran = suite.run("--json", "--html", "report.html")
    assert "bad request with ***" in ran.out
    assert KEY not in ran.out + ran.err
    assert not [
        path for path in suite.folder.rglob("*.*") if path.is_file() and KEY.encode() in path.read_bytes()
    ]


def test_a_prompt_can_be_replaced(suite, server):
    suite.write("mine.txt", "Für {{ supplier }}: {{ lines | length }} aus {{ choices | length }}", "cp1252")
    suite.manifest(evaluation="truth: truth.csv, accounts-prompt: mine.txt")
    suite.result("--limit", "1")
    assert sorted(call.prompt[:24] for call in server.calls) == [
        "Für Müller GmbH: 2 aus 3",
        "You are a controller. As",
    ]


@pytest.mark.parametrize(
    ("text", "message"), [("\n{% for %}", "mine.txt:2:"), ("{{ vendor }}", "It can use: supplier")]
)
def test_a_faulty_prompt_is_named(suite, server, text, message):
    suite.write("mine.txt", text)
    ran = suite.run("--accounts-prompt", "mine.txt", "--cost-centers-prompt", "mine.txt")
    assert (ran.status, message in ran.err, server.calls) == (2, True, [])


def test_embeddings_find_what_letters_cannot_and_are_cached(suite, server):
    suite.manifest("llm: {embedding-model: e}")
    suite.write(
        "bookings.csv", "invoice_number,supplier,description,account\nB-7,Iron Ltd,Lathe,400\nB-8,X,Y,4930"
    )
    server.embed = lambda text: [1, 0.1] if "Lathe" in text or "Drehbank" in text else [0, 1]
    assert suite.guesses("--matcher", "history")[2] == ("0400", True, None)
    asked = len(server.embedding_calls)
    setup = suite.result("--matcher", "history")["setup"]
    assert (setup["similarity"], setup["threshold"]) == ("embeddings (e)", 0.6)
    assert (len(server.embedding_calls), server.calls) == (asked, [])
