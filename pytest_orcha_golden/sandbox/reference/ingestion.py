"""One document's way from bytes to structured data."""

from .assignment import Chooser, category
from .extraction import extract
from .paper import Paper
from .suppliers import check_supplier
from .validation import check_figures, check_parties, tax_issues
from .values import Data


def ingest(
    content: bytes, *, tenant: Data, accounts: list[Data], cost_centers: list[Data], partners: list[Data]
) -> Data:
    """Read a PDF or an image. Raises `InputError` if it is neither, or holds no text."""
    paper = Paper(content)
    data = extract(paper, tenant.get("name"))
    checks = check_figures(data)
    if data["document-type"] == "invoice":
        chart, centers = Chooser(accounts), Chooser(cost_centers)
        stated_center = centers.named(paper.labelled("kostenstelle|kst", r"\w+"))
        for line in data["line-items"]:
            line["category"] = category(line)
            line["debit-account"] = chart.choose(line)
            line["cost-center"] = dict(stated_center) if stated_center else centers.choose(line)
        checks |= check_parties(data, tenant)
        data["tax-issues"] = tax_issues(data, checks, tenant)
        data |= check_supplier(paper, data["issuer"], partners)
    return data | {"validation-results": checks}
