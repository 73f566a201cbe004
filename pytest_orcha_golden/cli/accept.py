"""`orcha-golden accept`"""

import argparse
from functools import partial

from pytest_orcha_golden.cli.results import add_source_option, pending_results, require_real_output
from pytest_orcha_golden.cli.shared import add_json_option, add_manifest_options, print_json, print_lines
from pytest_orcha_golden.correctness.case_text import describe_update
from pytest_orcha_golden.correctness.policy import Request
from pytest_orcha_golden.correctness.selection import Selection, name_of
from pytest_orcha_golden.diff import Change, Reason
from pytest_orcha_golden.errors import InputError
from pytest_orcha_golden.markup.terminal import plural


def add_arguments(parser: argparse.ArgumentParser) -> None:
    repeated = partial(parser.add_argument, action="append", default=[])
    parser.add_argument("cases", nargs="*", metavar="CASE", help="only in these cases")
    repeated("--field", metavar="PATTERN", help="only this field, such as 'line-items[*].amount'")
    repeated("--reason", metavar="REASON", choices=list(map(str, Reason)), help="only changes of this kind")
    repeated("--change", metavar="PATH=REASON", help="exactly this change, as the HTML report names it")
    parser.add_argument(
        "--all", action="store_true", help="every pending change that `review` has not rejected"
    )
    parser.add_argument("--force", action="store_true", help="also accept empty or collapsed output")
    add_source_option(parser)
    add_manifest_options(parser)
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    selection = Selection(args.field, args.reason, args.change)
    if not (args.cases or args.all) and selection.is_everything:
        raise InputError("Say what to accept: a case, --field PATTERN, or --all.")
    pending, _, _ = pending_results(args, args.cases)
    require_real_output(pending, args)
    current = {case_id: pending.current(case_id) for case_id in pending.records}
    selection.resolve(list(current.values()))
    # Naming a case or a change overrules a rejection; a sweep over all cases does not.
    sweeping = not (args.cases or args.change)
    results, rejected = [], 0
    for case_id, record in current.items():
        spared = {
            name_of(c)
            for c in record.material
            if sweeping and pending.is_rejected(record, c) and selection(c)
        }
        wanted = partial(_unless_spared, selection, spared)
        rejected += len(spared)
        request = Request(
            wanted=wanted, create=selection.is_everything, force=args.force, force_option="--force"
        )
        results.append(after := pending.accept(case_id, request))
        if after.update and not args.json:
            print_lines(describe_update(case_id, after.update))
    updates = {record.id: record.update for record in results if record.update}
    failing = [record.id for record in results if record.status == "failed"]
    if args.json:
        print_json({"updates": updates, "failing": failing, "rejected": rejected})
    else:
        if rejected:
            print_lines(
                [
                    f"Left out {plural(rejected, 'change')} that `review` rejected. Name a case to overrule that."
                ]
            )
        written = sum(bool(update.created or update.accepted) for update in updates.values())
        outcome = f"{plural(written, 'golden')} written" if updates else "Nothing to accept"
        print_lines([f"{outcome}; {len(failing):,} of {plural(len(results), 'case')} still failing."])
    return int(any(update.refused for update in updates.values()))


def _unless_spared(selection: Selection, spared: set[str], change: Change) -> bool:
    return selection(change) and not (spared and name_of(change) in spared)
