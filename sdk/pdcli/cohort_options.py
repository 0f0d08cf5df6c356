"""The arguments that `cohort`, `train` and `evaluate` share."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable

from pdlab.cohort import Cohort
from pdlab.cohort_source import SOURCE_HELP, read_cohort


def add_cohort_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("cohort", metavar="COHORT", help=SOURCE_HELP)


def add_training_options(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "An interrupted run resumes when the same command is given again."
    add_cohort_argument(parser)
    parser.add_argument(
        "--preset",
        choices=("edge", "paper"),
        default="edge",
        help="the network's size: edge (the default) suits a phone, paper wants a GPU",
    )
    parser.add_argument("--seed", type=at_least(0), default=0, help="default 0")
    parser.add_argument(
        "--device", choices=("auto", "cpu", "cuda"), default="auto", help="default: a GPU if any"
    )
    parser.add_argument(
        "--jobs", type=at_least(1), metavar="N", help="models trained at once (default: all cores)"
    )


def at_least(lowest: int) -> Callable[[str], int]:
    def count(text: str) -> int:
        if int(text) < lowest:
            raise argparse.ArgumentTypeError(f"must be {lowest} or more")
        return int(text)

    return count


def cohort_with_notes(source: str) -> Cohort:
    cohort = read_cohort(source)
    for note in cohort.notes:
        print(f"note: {note}", file=sys.stderr)
    return cohort
