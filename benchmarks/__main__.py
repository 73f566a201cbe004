"""python -m benchmarks [NAME [ARGUMENTS]]: one benchmark, or with no name all that need no outside data."""

import sys
from importlib import import_module

DEFAULT = ("suite_speed", "diff_speed", "verdicts", "history_speed", "doors")
ALL = (*DEFAULT, "evidence")

chosen, *arguments = sys.argv[1:] or [None]
if chosen not in (None, *ALL):
    sys.exit(f"usage: python -m benchmarks [{'|'.join(ALL)}] [--help]")
for name in [chosen] if chosen else DEFAULT:
    print(f"\n== {name}", flush=True)
    import_module(f"benchmarks.{name}").main(arguments)
