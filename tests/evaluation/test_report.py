from support.browser import open_page

from pytest_orcha_golden.suite.master_data import Account, MasterData

MARKUP = (
    '</pre></template><img src=x onerror="alert(1)"><script>alert(2)</script></noscript><img src=y>{{ 7*7 }}'
)


def test_a_reader_finds_every_answer_by_keyboard(suite, server):
    suite.result("--html", "report.html")
    with open_page(suite.folder / "report.html") as page:
        assert page.locator("#account .chart").first.locator("b").all_inner_texts()[:3] == [
            "33.3%",
            "100%",
            "33.3%",
        ]
        bar = page.locator("#account .bar").first
        assert 0.32 < bar.locator(".value").bounding_box()["width"] / bar.bounding_box()["width"] < 0.35

        first, second = page.locator(".invoice").first.locator(".line").all()
        assert first.locator(".values").first.inner_text().split() == ["✓", "4930", "✓", "4930", "4930"]
        assert second.locator(".values").first.inner_text().split() == ["✗", "4930", "✗", "4930", "4910"]
        for fold, text in ((second, "confidence 0.90"), (page.locator(".patterns").first, "Kopierpapier A4")):
            assert not fold.get_by_text(text).first.is_visible()
            fold.locator("summary").press("Enter")
            assert fold.get_by_text(text).first.is_visible()
        assert second.get_by_text("as ever").first.is_visible()

        page.keyboard.press("/")
        page.keyboard.type("drehbank")
        assert page.locator(".invoice:visible > summary > b").all_inner_texts() == ["R-2"]
        page.fill("#search", "")
        page.select_option("#issue", label="mixed")
        assert page.locator(".invoice:visible > summary > b").all_inner_texts() == ["R-1"]
        page.click("#unfold")
        assert page.locator(".invoice[open]:visible").count() == 0
        page.select_option("#trait", "flagged")
        assert page.inner_text("#shown") == "0 of 2"


def test_text_stays_text_and_prompts_are_whole_though_the_chart_is_stored_once(suite, server):
    chart = [Account("4930", MARKUP), *(Account(str(number), f"Konto Nr {number}") for number in range(100))]
    suite.master_data["tenant"] = MasterData(tuple(chart))
    suite.add("R-3", MARKUP, MARKUP, "x" * 300)
    quoted = MARKUP.replace('"', '""')
    suite.write("truth.csv", f'invoice,issue,account\nR-3,"{quoted}",1\nR-1,,1\n"{quoted}",,1')
    server.answer = lambda call: f"\n{MARKUP}"
    result = suite.result("--html", "report.html")
    assert (suite.folder / "report.html").read_text("utf-8").count("Konto Nr 77") == 1
    with open_page(suite.folder / "report.html", dark=True, width=360) as page:
        assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
        assert MARKUP in page.locator(".what").nth(1).text_content()
        page.locator(".exchange > summary").first.click()
        page.locator(".exchange").first.locator("[data-shared]").wait_for(state="detached")
        assert (
            page.locator(".prompt").first.text_content()
            == result["invoices"][0]["exchanges"]["account"]["prompt"]
        )
        assert page.locator(".response").first.text_content() == f"\n{MARKUP}"
        assert page.evaluate("document.documentElement.scrollWidth") == 360

        background = "getComputedStyle(document.body).backgroundColor"
        assert page.evaluate(background) == "rgb(17, 20, 24)"
        page.click("#theme")
        assert page.evaluate(background) == "rgb(246, 247, 249)"


def test_a_long_report_builds_an_invoice_only_when_it_comes_into_view(suite):
    numbers = [f"N-{number}" for number in range(100)]
    for number in numbers:
        suite.add(number, "Müller GmbH", f"Ware {number}")
    suite.write("truth.csv", "invoice,account\n" + "".join(f"{number},4930\n" for number in numbers))
    suite.result("--html", "report.html")
    with open_page(suite.folder / "report.html") as page:
        assert page.locator(".invoice").count() == 100 and page.locator(".line").count() < 50
        page.fill("#search", "ware n-99")
        page.locator(".invoice:visible > summary").click()
        assert "Ware N-99" in page.locator(".line:visible").inner_text()
