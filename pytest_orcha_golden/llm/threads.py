"""Making slow calls side by side."""

from collections.abc import Callable, Sequence
from multiprocessing.pool import ThreadPool
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_in_threads(call: Callable[[Item], Result], items: Sequence[Item], threads: int) -> list[Result]:
    """Results in order. An error drops the calls not yet begun, and Ctrl-C waits for none."""
    if min(threads, len(items)) <= 1:
        return [call(item) for item in items]
    # Unlike an executor's, this pool's threads are daemons.
    with ThreadPool(min(threads, len(items))) as pool:
        results = dict(pool.imap_unordered(lambda index: (index, call(items[index])), range(len(items))))
    return [results[index] for index in range(len(items))]
