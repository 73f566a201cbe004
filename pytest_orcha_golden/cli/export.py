"""`orcha-golden export`"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import astuple

from pytest_orcha_golden.cli import shared
from pytest_orcha_golden.errors import InputError
from pytest_orcha_golden.files import read_bytes, write_atomically
from pytest_orcha_golden.markup.terminal import plural, table

if TYPE_CHECKING:
    from pytest_orcha_golden.suite.master_data import Account, CostCenter, MasterData
    from pytest_orcha_golden.suite.model import Tenant

_TENANTS_LISTED = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--tenant", metavar="ID_OR_NAME", help="needed where there is more than one")
    parser.add_argument(
        "-o", "--output", type=Path, default=Path("export"), metavar="FOLDER", help="default: export"
    )
    parser.add_argument("--force", action="store_true", help="replace files that have other content")
    shared.add_manifest_options(parser)
    shared.add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    from pytest_orcha_golden.suite.master_data import Account, CostCenter
    from pytest_orcha_golden.suite.tables import format_table

    tenant, data = _read(args)
    texts, files, notes = {}, [], []
    for name, kind, entries in (
        ("chart-of-accounts", Account, data.chart_of_accounts),
        ("cost-centers", CostCenter, data.cost_centers),
    ):
        path = args.output / f"{name}.csv"
        rows, clashes = _one_row_a_number(entries)
        texts[path] = format_table(kind.__struct_fields__, rows).encode()
        files.append({"path": str(path), "rows": len(rows), "repeated_numbers": clashes})
        notes.append(f"Wrote {plural(len(rows), 'row')} of {tenant.name} to {path}")
        if clashes:
            notes.append(
                f"  These stand twice with other text, and the first was taken: {', '.join(clashes)}"
            )
        if path.exists() and not args.force and read_bytes(path) != texts[path]:
            raise InputError(
                f"{path} exists, with other content. Pass --force, or another folder as --output."
            )
    for path, text in texts.items():
        write_atomically(path, text)
    if args.json:
        shared.print_json({"version": 1, "tenant": {"id": tenant.id, "name": tenant.name}, "files": files})
    else:
        shared.print_lines(notes)
    return 0


def _read(args: argparse.Namespace) -> "tuple[Tenant, MasterData]":
    from pytest_orcha_golden.pipeline.history import History

    manifest = shared.manifest_of(args)
    with shared.connect(manifest, args.pipeline, read_only=True, needs_history=True) as pipeline:
        if not isinstance(pipeline, History):
            name = manifest.pipeline(args.pipeline).name
            raise InputError(
                f"Pipeline {name!r} has no tenants to read. Pass one of kind orcha as --pipeline."
            )
        tenant = _choose(pipeline.tenants(), args.tenant)
        data = pipeline.master_data(str(tenant.id))
    if not data.chart_of_accounts and not data.cost_centers:
        raise InputError(
            f"{tenant.name} has no chart of accounts or cost centres in use. Pick another --tenant."
        )
    return tenant, data


def _choose(tenants: "list[Tenant]", wanted: str | None) -> "Tenant":
    if not tenants:
        raise InputError("The database has no tenant. Pick another --pipeline.")
    text = (wanted or "").strip().casefold()
    named = [tenant for tenant in tenants if wanted is None or text in (tenant.id, tenant.name.casefold())]
    if len(named) == 1:
        return named[0]
    problem = f"There are {len(named)} tenants" if named else "There is no tenant"
    offered = named or [tenant for tenant in tenants if text in tenant.name.casefold()] or tenants
    lines = table((), [("", tenant.id, tenant.name) for tenant in offered[:_TENANTS_LISTED]])
    if len(offered) > _TENANTS_LISTED:
        lines.append(f"  … and {len(offered) - _TENANTS_LISTED} more; part of a name narrows this list")
    called = "" if wanted is None else f" called {wanted!r}"
    raise InputError("\n".join([f"{problem}{called}. Pass one of these as --tenant:", *lines]))


def _one_row_a_number(entries: "Sequence[Account | CostCenter]") -> tuple[list[tuple[str, ...]], list[str]]:
    """The manifest's reader refuses a number that stands twice."""
    first = {entry.number: entry for entry in reversed(entries)}
    clashes = dict.fromkeys(entry.number for entry in entries if entry != first[entry.number])
    return [astuple(first[number]) for number in dict.fromkeys(entry.number for entry in entries)], list(
        clashes
    )
