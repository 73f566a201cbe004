"""The history matcher against plain loops, on invented bookings: speed, memory and growth."""

import argparse
import heapq
import math
import random
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from rapidfuzz.fuzz import ratio

from pytest_orcha_golden.evaluation.chart import Chart
from pytest_orcha_golden.evaluation.curation import Curator
from pytest_orcha_golden.evaluation.history_matcher import vote
from pytest_orcha_golden.evaluation.inputs import Booking, Truth, TruthRow, read_bookings
from pytest_orcha_golden.evaluation.invoices import find_subjects
from pytest_orcha_golden.evaluation.judging import judge
from pytest_orcha_golden.evaluation.keys import supplier_key, text_key
from pytest_orcha_golden.evaluation.protocol import Field
from pytest_orcha_golden.evaluation.scores import score_fields
from pytest_orcha_golden.evaluation.similarity import SUPPLIER_SHARE, LexicalSimilarity, trigrams
from pytest_orcha_golden.pipeline.history import StoredInvoice
from pytest_orcha_golden.suite.master_data import Account, CostCenter, read_entries
from pytest_orcha_golden.suite.tables import format_table

SAMPLE_CHART = Path(__file__).parents[1] / "master-data" / "chart-of-accounts.csv"
SYLLABLES = [start + end for start in ("b", "d", "k", "m", "s", "w") for end in ("al", "en", "or", "ux")]
TRADES = ("Handel", "Technik", "Service", "Logistik", "Systeme", "Bau", "Beratung", "Medien")
CENTERS = [CostCenter(str(number)) for number in range(100, 204)]
LINES = 5


class Ledger:
    """2,000 suppliers, a few of them busy, each with a few accounts. Nearly every description is unique."""

    def __init__(self, accounts):
        self.random = random.Random(0)
        self.suppliers = [
            (f"{self.word()} {self.random.choice(TRADES)} GmbH", [self.product(accounts) for _ in range(6)])
            for _ in range(2000)
        ]

    def word(self):
        return "".join(self.random.choices(SYLLABLES, k=3)).capitalize()

    def product(self, accounts):
        account = self.random.choice(accounts)
        return [*account.name.split(), self.word()], account.number, self.random.choice(CENTERS).number

    def invoice(self, number):
        supplier, products = self.suppliers[int(len(self.suppliers) * self.random.random() ** 3)]
        for words, account, center in self.random.choices(products, k=LINES):
            text = " ".join(self.random.sample(words, min(3, len(words))))
            suffix = f"{self.random.randint(1, 12):02}/2026 Nr. {self.random.randrange(10**5)}"
            yield Booking(number, supplier, f"{text} {suffix}", account, center)


def prepare(chart, invoices):
    accounts = read_entries(chart, Account)
    ledger, truths, stored = Ledger(accounts), [], []
    for number in (f"T-{serial}" for serial in range(invoices)):
        lines = list(ledger.invoice(number))
        rows = [
            TruthRow("", index, {Field.ACCOUNT: line.account, Field.COST_CENTER: line.cost_center})
            for index, line in enumerate(lines, 1)
        ]
        items = [{"description": line.description} for line in lines]
        data = {"issuer": {"name": lines[0].supplier}, "line-items": items}
        truths.append(Truth(number=number, supplier=lines[0].supplier, rows=rows))
        stored.append(StoredInvoice(document_id=number, tenant_id="", number=number, data=data))
    charts = {Field.ACCOUNT: Chart(accounts), Field.COST_CENTER: Chart(CENTERS)}
    return ledger, find_subjects(truths, lambda numbers: stored, lambda tenant: charts)[0]


def write_bookings(path, chart, count):
    ledger, fields = prepare(chart, 0)[0], Booking.__struct_fields__
    ledger.random.seed(1)
    bookings = (booking for serial in range(count // LINES) for booking in ledger.invoice(f"B-{serial}"))
    path.write_text(
        format_table(fields, ([getattr(each, name) for name in fields] for each in bookings)), "utf-8"
    )


def ours(path, chart, invoices):
    """CPU seconds from the file to the scores, and the peak memory of the process in MB."""
    subjects = prepare(chart, invoices)[1]
    started = time.process_time()
    bookings, _ = read_bookings(path)
    score_fields(judge(subjects, Curator(bookings, LexicalSimilarity(bookings), 10), vote))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.process_time() - started, peak / 1e6


def plain_loops(path, chart, invoices):
    """CPU seconds for all lines, from a sample of them. Preparing the texts is not timed."""
    subjects, (bookings, _) = prepare(chart, invoices)[1], read_bookings(path)
    sample = [(each.invoice.supplier, each.invoice.lines[0].description) for each in subjects[:8]]

    def cosine(first, second):
        return len(first & second) / math.sqrt(len(first) * len(second) or 1)

    def timed(score, form):
        def forms(supplier, description):
            return form(supplier_key(supplier)), form(text_key(description))

        known = [forms(booking.supplier, booking.description) for booking in bookings]
        started = time.process_time()
        for supplier, text in (forms(*line) for line in sample):
            scores = (
                SUPPLIER_SHARE * score(supplier, a) + (1 - SUPPLIER_SHARE) * score(text, b) for a, b in known
            )
            heapq.nlargest(10, scores)
        return (time.process_time() - started) / len(sample) * invoices * LINES

    return {"trigram cosine": timed(cosine, trigrams), "rapidfuzz ratio": timed(ratio, str)}


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--chart", type=Path, default=SAMPLE_CHART, help="a chart of accounts, such as SKR 04"
    )
    parser.add_argument("--bookings", type=int, default=100_000)
    parser.add_argument("--invoices", type=int, default=500)
    args = parser.parse_args(argv)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "bookings.csv")

        def measure(function):
            return in_new_process(function, path, args.chart, args.invoices)

        in_new_process(write_bookings, path, args.chart, args.bookings)
        seconds, megabytes = measure(ours)
        print(f"history, {args.bookings:,} bookings, {args.invoices:,} invoices: {seconds:.1f} s of CPU")
        for name, loop in measure(plain_loops).items():
            print(f"  plain loop, {name}: {loop:.0f} s, {loop / seconds:.0f}x ours (goal: at least 20x)")
        print(f"  peak memory: {megabytes:.0f} MB (goal: under 1,000 MB)", flush=True)
        in_new_process(write_bookings, path, args.chart, 10 * args.bookings)
        more_seconds, more_megabytes = measure(ours)
    print(
        f"  ten times the bookings: {more_seconds:.1f} s, {more_seconds / seconds:.1f}x; "
        f"{more_megabytes:.0f} MB, {more_megabytes / megabytes:.1f}x (goal: about 10x at most)"
    )
    return 0


if __name__ == "__main__":
    sys.exit(main())
