"""Going through pending changes, cause by cause. Each decision takes effect at once."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from pytest_orcha_golden.correctness.case_text import describe_update
from pytest_orcha_golden.correctness.causes import Cause, causes_of, describe_change
from pytest_orcha_golden.correctness.pending import Pending
from pytest_orcha_golden.correctness.policy import Request
from pytest_orcha_golden.diff import Change, dump_json, format_changes, format_path
from pytest_orcha_golden.markup.terminal import plural, shorten
from pytest_orcha_golden.runs.record import CaseRecord, CaseVerdict

_EXAMPLES = 8
_ANSWERS = {"a": "[a]ccept", "r": "[r]eject", "s": "[s]kip", "c": "[c]ase by case", "q": "[q]uit"}


class _Quit(Exception):
    pass


class Review:
    def __init__(
        self,
        pending: Pending,
        ask: Callable[[str], str],
        say: Callable[[Iterable[str]], None],
        *,
        force: bool,
        again: bool,
    ) -> None:
        self._pending, self._ask, self._say = pending, ask, say
        self._force, self._again = force, again
        self._records = {case_id: pending.current(case_id) for case_id in pending.records}
        self._decided: Counter[str] = Counter()

    def run(self) -> bool:
        """Whether every case passes afterwards."""
        causes = [cause for cause in causes_of(self._records.values()) if self._open_cases(cause)]
        missing = [record for record in self._records.values() if record.verdict is CaseVerdict.NO_GOLDEN]
        try:
            for number, cause in enumerate(causes, 1):
                self._review_cause(cause, f"[{number}/{len(causes)}]")
            for record in missing:
                self._review_missing(record)
        except _Quit:
            pass
        failing = sum(record.status == "failed" for record in self._records.values())
        tally = ", ".join(f"{count:,} {word}" for word, count in self._decided.items())
        outcome = (
            f"Changes: {tally}."
            if tally
            else "Nothing decided."
            if causes or missing
            else "Nothing to review."
        )
        rejected = any(
            self._pending.is_rejected(r, change) for r in self._records.values() for change in r.material
        )
        self._say(["", f"{outcome} {plural(failing, 'case')} still failing."])
        if rejected and not self._again:
            self._say(["Rejected changes are not asked about again, unless you add --again."])
        return not failing

    def _review_cause(self, cause: Cause, position: str) -> None:
        # An earlier accept may have settled some of them, or moved their lines.
        if not (cases := self._open_cases(cause)):
            return
        changes = [(case_id, change) for case_id, found in cases.items() for change in found]
        self._say(
            [
                "",
                f"{position} {cause.field}  {cause.reason}  {len(cases):,} of {plural(len(self._records), 'case')}",
            ]
        )
        self._say(self._example(case_id, change, cause) for case_id, change in changes[:_EXAMPLES])
        if len(changes) > _EXAMPLES:
            self._say([f"  and {len(changes) - _EXAMPLES:,} more"])
        answer = self._choose("arscq" if cause.acceptable else "rscq")
        for case_id, found in cases.items():
            if answer == "c":
                record = self._records[case_id]
                self._say(
                    [
                        "",
                        f"{case_id}  ({record.document or 'match group'})",
                        format_changes(found, (), record.remarks),
                    ]
                )
                self._decide(
                    case_id, found, self._choose("arsq" if any(map(record.can_accept, found)) else "rsq")
                )
            else:
                self._decide(case_id, found, answer)

    def _review_missing(self, record: CaseRecord) -> None:
        self._say(["", f"{record.id} has no golden. Its output:", shorten(dump_json(record.output), 3000)])
        if self._choose("asq") == "a":
            self._accept(record.id, Request(wanted=None, force=self._force, force_option="--force"))

    def _decide(self, case_id: str, changes: Sequence[Change], answer: str) -> None:
        if answer == "a":
            named = {(change.path, change.reason) for change in changes}
            wanted = lambda change: (change.path, change.reason) in named  # noqa: E731
            self._accept(
                case_id, Request(wanted=wanted, create=False, force=self._force, force_option="--force")
            )
        elif answer == "r":
            self._pending.reject(self._records[case_id], changes)
            self._decided["rejected"] += len(changes)
        else:
            self._decided["skipped"] += len(changes)

    def _accept(self, case_id: str, request: Request) -> None:
        record = self._records[case_id] = self._pending.accept(case_id, request)
        if record.update:
            self._say(line for line in describe_update(case_id, record.update) if not line.startswith(" "))
            self._decided += Counter(
                accepted=len(record.update.accepted) + record.update.created,
                refused=len(record.update.refused),
            )

    def _open_cases(self, cause: Cause) -> dict[str, list[Change]]:
        found = {
            case_id: [
                change
                for change in self._records[case_id].material
                if cause.includes(change)
                and (self._again or not self._pending.is_rejected(self._records[case_id], change))
            ]
            for case_id in cause.changes
        }
        return {case_id: changes for case_id, changes in found.items() if changes}

    def _example(self, case_id: str, change: Change, cause: Cause) -> str:
        path = format_path(change.path)
        remarks = [change.label, change.note, self._records[case_id].remark(change)]
        details = "".join(f"  ({shorten(remark, 50)})" for remark in remarks if remark)
        return f"  {case_id}  {'' if path == cause.field else f'{path}  '}{describe_change(change)}{details}"

    def _choose(self, keys: str) -> str:
        while True:
            try:
                typed = self._ask(f"{', '.join(_ANSWERS[key] for key in keys)}? ").strip().lower()
            except (EOFError, KeyboardInterrupt):
                typed = "q"
            words = {key: _ANSWERS[key].replace("[", "").replace("]", "") for key in keys}
            if chosen := next((key for key, word in words.items() if typed and word.startswith(typed)), None):
                if chosen == "q":
                    raise _Quit
                return chosen
