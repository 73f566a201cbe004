"""`orcha-golden init`"""

import argparse
from pathlib import Path

from pytest_orcha_golden.cli import shared
from pytest_orcha_golden.errors import ManifestError
from pytest_orcha_golden.markup.terminal import plural

_SKILL_SOURCE = Path(__file__).parents[1] / "regression" / "SKILL.md"
_SKILL = Path(".claude/skills/regression-test/SKILL.md")
_EMPTY_FOLDER = "pdfs"
_FIRST_STEP = {
    "function": "Fill in extract() in golden_pipeline.py, so that it calls your code.",
    "command": "Put your program in place of your-extractor in manifest.yaml.",
    "orcha": "Set ORCHA_DATABASE_URL, and check the set-up: orcha-golden doctor",
}
# The manifest is named, since a project's `testpaths` may leave it out.
_RUN = "pytest manifest.yaml"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    suite = parser.add_mutually_exclusive_group()
    suite.add_argument("--kind", choices=_FIRST_STEP, help="what reads the documents (default: function)")
    suite.add_argument("--demo", action="store_true", help="write a small suite that runs in the sandbox")
    parser.add_argument(
        "--skill", action="store_true", help=f"write {_SKILL}; a suite too only with --kind or --demo"
    )


def run(args: argparse.Namespace) -> int:
    from pytest_orcha_golden.suite import starter
    from pytest_orcha_golden.suite.new_files import NewFiles
    from pytest_orcha_golden.suite.starter.documents import Glob, fitting_globs

    here = Path()
    kind = args.kind or (None if args.demo or args.skill else "function")
    globs = fitting_globs(here) if kind else []
    files = {}
    if args.demo:
        files = starter.demo_files() | starter.schema_file(here)
    elif kind:
        files = starter.starter_files(kind, globs or [Glob(f"{_EMPTY_FOLDER}/**/*.pdf")])
        files |= starter.schema_file(here)
    if args.skill:
        files[_SKILL] = _SKILL_SOURCE.read_bytes()
    with NewFiles() as new:
        new.create(files)

    lines = [f"Wrote {path}" for path in new.paths]
    if args.demo:
        lines += ["", f"Next: {_RUN}"]
    elif kind:
        lines += ["", *_next_steps(kind, [glob.pattern for glob in globs])]
    else:
        lines += ["", "Next, in Claude Code: /regression-test"]
    shared.print_lines(lines)
    return 0


def _next_steps(kind: str, patterns: list[str]) -> list[str]:
    from pytest_orcha_golden.suite.manifest import load_manifest

    steps = [
        _FIRST_STEP[kind],
        f"Record the goldens: {_RUN} --create-golden",
        f"Check the values in golden/ and commit them. From then on: {_RUN}",
    ]
    if not patterns:
        found = "Found no documents."
        steps.insert(0, f"Put some into {_EMPTY_FOLDER}/, or change the glob in manifest.yaml.")
    else:
        try:
            found = f"Found {plural(len(load_manifest().cases), 'document')}: {', '.join(patterns)}"
        except ManifestError as error:
            found = str(error)
            steps.insert(0, "Rename the files above, or give each a case of its own in manifest.yaml.")
    return [found, "Next:", *(f"  {number}. {step}" for number, step in enumerate(steps, 1))]
