"""The `orcha-golden` command. Each subcommand is a module with `add_arguments(parser)` and `run(args)`."""

import argparse
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from pytest_orcha_golden.errors import OrchaGoldenError, redact
from pytest_orcha_golden.markup.terminal import printable

COMMANDS = {
    "init": "Start a suite in this folder",
    "diff": "Compare two JSON files",
    "show": "Show the latest results, or one case's diff",
    "accept": "Write the latest output to goldens, with no pipeline call",
    "review": "Go through pending changes, cause by cause",
    "runs": "List the stored runs",
    "compare": "Say what one run fixed and broke against another",
    "report": "Render or merge runs as HTML, Markdown or JSON",
    "regress": "Re-ingest existing documents and judge the change",
    "evaluate": "Score account and cost-centre assignment",
    "export": "Write a tenant's chart of accounts and cost centres as CSV",
    "doctor": "Check the set-up without changing anything",
    "clean": "Remove what a killed run left behind",
    "import-edn": "Convert a suite that is written in EDN",
    "matrix": "Print a GitHub Actions matrix",
}
COULD_NOT_RUN = 2
INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    args = _parser(arguments[0] if arguments else None).parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Clean-up then runs on SIGTERM as it does on Ctrl-C.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        status: int = args.run(args)
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return COULD_NOT_RUN
    except (OrchaGoldenError, OSError) as error:
        print(printable(redact(f"orcha-golden: {error}")), file=sys.stderr)
        return COULD_NOT_RUN
    except KeyboardInterrupt:
        print("orcha-golden: interrupted", file=sys.stderr)
        return INTERRUPTED
    finally:
        signal.signal(signal.SIGTERM, previous)


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    from pytest_orcha_golden import __version__

    parser = argparse.ArgumentParser(
        prog="orcha-golden",
        description="Golden files, regression checks and evaluation for document pipelines.",
        epilog="Exit status: 0 all is well; 1 differences or regressions; 2 the job could not be done.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary}.", allow_abbrev=False)
        # Importing only the chosen command keeps every start quick.
        if name == chosen:
            module = import_module(f"{__name__}.{name.replace('-', '_')}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser
