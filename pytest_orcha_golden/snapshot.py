"""The semantic diff for syrupy tests: `snapshot.use_extension(SemanticSnapshotExtension)`."""

import hashlib
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from pytest_orcha_golden import diff
from pytest_orcha_golden.diff.collapse import collapse
from pytest_orcha_golden.errors import InputError, needs_extra
from pytest_orcha_golden.files import write_atomically

with needs_extra("syrupy", "SemanticSnapshotExtension"):
    from syrupy.data import SnapshotCollection, SnapshotCollections
    from syrupy.extensions.amber.serializer import Repr
    from syrupy.extensions.base import AbstractSyrupyExtension
    from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode
    from syrupy.location import PyTestLocation
    from syrupy.types import PropertyFilter, PropertyMatcher, PropertyPath, SerializedData, SnapshotIndex

_LONGEST_NAME_BYTES = 140
# pytest cuts an explanation after eight lines or 640 characters, and two of the lines are not ours.
_UNCUT_LINES, _UNCUT_CHARACTERS = 6, 500


class SemanticSnapshotExtension(SingleFileSnapshotExtension):
    """Keeps each snapshot as a JSON file. Only material changes fail a test, and an update writes only those."""

    rules: ClassVar[diff.Rules | Mapping[str, Any] | None] = None

    file_extension = "json"
    snapshot_dirname = "__semantic_snapshots__"
    _write_mode = WriteMode.TEXT

    # Of the assertion under way. syrupy writes when the session ends, which is too late to fail a test.
    _path = Path()
    _is_update = False

    @classmethod
    def with_rules(cls, rules: diff.Rules | Mapping[str, Any]) -> type["SemanticSnapshotExtension"]:
        """A variant with rules, given as in a manifest, on top of this one's."""
        own = cls.rules if isinstance(cls.rules, diff.Rules) else diff.Rules.from_mapping(cls.rules)
        more = rules.to_mapping() if isinstance(rules, diff.Rules) else rules
        return type(cls.__name__, (cls,), {"rules": own.extended(more)})

    def serialize(
        self,
        data: Any,
        *,
        exclude: PropertyFilter | None = None,
        include: PropertyFilter | None = None,
        matcher: PropertyMatcher | None = None,
    ) -> str:
        value = diff.to_json(_Filter(exclude, include, matcher).apply(data, (), ()))
        if (self._is_update or not self._path.exists()) and diff.has_non_finite(value):
            raise InputError(
                f"JSON has no NaN or infinity, so {self._path} was not written. Return null instead."
            )
        return diff.dump_json(value)

    def matches(self, *, serialized_data: SerializedData, snapshot_data: SerializedData) -> bool:
        found = self._compare(snapshot_data, serialized_data)
        is_rewrite = self._is_update and found.material
        if is_rewrite and (loss := collapse(found.expected, [found.actual], found.material)):
            raise InputError(f"Not updated: {loss}. If that is right, delete {self._path} and update again.")
        return not found.material

    def diff_lines(self, serialized_data: SerializedData, snapshot_data: SerializedData) -> Iterator[str]:
        if not snapshot_data:
            yield "Create it with: pytest --snapshot-update"
            return
        text = str(self._compare(snapshot_data, serialized_data))
        lines = text.splitlines()
        if len(lines) > _UNCUT_LINES or len(text) > _UNCUT_CHARACTERS:
            print(text)  # captured output is shown whole
        yield from lines

    def diff_snapshots(self, serialized_data: SerializedData, snapshot_data: SerializedData) -> str:
        """What `snapshot(diff=...)` stores: the material changes from an earlier snapshot."""
        changes = self._compare(snapshot_data, serialized_data).material
        return diff.dump_json([[diff.format_path(it.path), it.expected, it.actual] for it in changes])

    def discover_snapshots(self, **_: Any) -> SnapshotCollections:
        """None, so that syrupy never takes a file here for unused and deletes it."""
        return SnapshotCollections()

    def read_snapshot(
        self, *, test_location: PyTestLocation, index: SnapshotIndex, **more: Any
    ) -> SerializedData:
        self._path = Path(self.get_location(test_location=test_location, index=index))
        self._is_update = test_location.item.config.option.update_snapshots
        return super().read_snapshot(test_location=test_location, index=index, **more)

    def read_snapshot_data_from_location(self, *, snapshot_location: str, **_: Any) -> str | None:
        path = Path(snapshot_location)
        return diff.dump_json(diff.read_json(path)) if path.exists() else None

    @classmethod
    def write_snapshot(cls, *arguments: Any, **more: Any) -> None:
        with warnings.catch_warnings():
            # syrupy does not recognise a file name that ends in a hash as its test's.
            warnings.filterwarnings("ignore", r"\s*Can not relate snapshot location")
            super().write_snapshot(*arguments, **more)

    @classmethod
    def write_snapshot_collection(cls, *, snapshot_collection: SnapshotCollection, **_: Any) -> None:
        path = Path(snapshot_collection.location)
        value = diff.parse_json(next(iter(snapshot_collection)).data or "", "The tested value")
        if path.exists():
            old = diff.read_json(path)
            value = diff.apply_changes(
                old, value, diff.compare(old, value, cls.rules).material, cls.rules
            ).value
        write_atomically(path, diff.dump_json(value))

    @classmethod
    def dirname(cls, *, test_location: PyTestLocation) -> str:
        """In syrupy's own folder, an update would delete each file that its test did not get to."""
        return str(Path(test_location.filepath).parent / cls.snapshot_dirname / test_location.basename)

    @classmethod
    def get_file_basename(cls, *, test_location: PyTestLocation, index: SnapshotIndex) -> str:
        """syrupy drops characters from a name and cuts it, which would give `a/b` and `ab` one file."""
        whole = AbstractSyrupyExtension.get_snapshot_name(test_location=test_location, index=index)
        safe = super().get_file_basename(test_location=test_location, index=index)
        safe = safe.encode()[:_LONGEST_NAME_BYTES].decode(errors="ignore")
        return safe if safe == whole else f"{safe}-{hashlib.sha256(whole.encode()).hexdigest()[:8]}"

    def _compare(self, snapshot: SerializedData, tested: SerializedData) -> diff.Diff:
        return diff.compare(
            diff.parse_json(snapshot, "The snapshot"), diff.parse_json(tested, "The tested value"), self.rules
        )


class _Filter:
    """syrupy's `exclude`, `include` and `matcher`, which expect Python values and not their JSON form."""

    def __init__(
        self, exclude: PropertyFilter | None, include: PropertyFilter | None, matcher: PropertyMatcher | None
    ) -> None:
        self._exclude, self._include, self._matcher = exclude, include, matcher

    def apply(self, value: Any, path: PropertyPath, parents: tuple[int, ...]) -> Any:
        if self._matcher:
            value = self._matcher(data=value, path=path)
        if isinstance(value, Repr):
            return repr(value)
        if not isinstance(value, Mapping | list | tuple):
            # What has no JSON form is refused later, with its whole path.
            with suppress(InputError):
                value = diff.to_json(value)
        if id(value) in parents or not isinstance(value, Mapping | list | tuple):
            return value
        children = {
            key: self.apply(child, (*path, (key, type(child))), (*parents, id(value)))
            for key, child in (value.items() if isinstance(value, Mapping) else enumerate(value))
            if not (self._exclude and self._exclude(prop=key, path=path))
            and (not self._include or self._include(prop=key, path=path))
        }
        return children if isinstance(value, Mapping) else list(children.values())
