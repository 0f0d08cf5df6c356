"""`pdsdk screen predict`: a bundle's probability for each row, person or recording."""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from pdcli import options
from pdlab.batch import SUFFIXES, find_audio, printable
from pdlab.progress import progress
from pdlab.screening.unlabelled import read_rows
from pdsdk.errors import Error
from pdsdk.screening.screener import Screener, Screening

#: The key and value that name a result, and the work that gives it.
Task = tuple[str, object, Callable[[], Screening]]


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The exit status is 1 if any input was refused."
    add = parser.add_argument
    add("bundle", metavar="BUNDLE", help="what `pdsdk screen train` wrote")
    add("paths", nargs="+", type=Path, metavar="PATH", help="a table, or recordings and folders")
    add("--subject", metavar="COL", help="give one result for each person in the table")
    add("--subject-pattern", metavar="REGEX", help="the part of each id that is the person")
    options.add_json(parser, "a line for each result")


def run(args: argparse.Namespace) -> int:
    screener = Screener(args.bundle)
    tasks, refused = list(_tasks(screener, args)), 0
    if not args.json:
        print(*screener.caveats, sep="\n", file=sys.stderr)
    # Lines that go to the terminal are their own progress, and a bar would break them up.
    for key, name, work in tasks if sys.stdout.isatty() else progress(tasks, "Scoring", "results"):
        line: dict[str, Any]
        try:
            result = work()
        except Error as error:
            refused += 1
            line, text = {"error": printable(error), "code": error.code}, f"refused. {error}"
        else:
            own = "".join(f" {caveat}" for caveat in result.caveats[len(screener.caveats) :])
            verdict = "at or above" if result.flagged else "below"
            line = result.to_dict()
            text = f"{result.probability:.3f}, {verdict} the threshold of {result.threshold}.{own}"
        label = name if key == "file" else f"{key} {name}"
        print(json.dumps({key: name} | line) if args.json else printable(f"{label}: {text}"))
    return 1 if refused else 0


def _tasks(screener: Screener, args: argparse.Namespace) -> Iterator[Task]:
    if args.subject_pattern and not args.subject:
        args.parser.error("--subject-pattern goes with --subject")
    if all(path.is_dir() or path.suffix.lower() in SUFFIXES for path in args.paths):
        if args.subject:
            args.parser.error("--subject goes with a table, not with audio")
        screener.check_takes_recordings()
        for file in find_audio(args.paths):
            yield "file", printable(file), partial(screener.predict_recording, file)
    elif len(args.paths) == 1:
        found = read_rows(args.paths[0], screener.manifest, args.subject, args.subject_pattern)
        for name, rows in found.items():
            yield "person" if args.subject else "row", name, partial(screener.predict, rows)
    else:
        args.parser.error("give one table, or only recordings and folders")
