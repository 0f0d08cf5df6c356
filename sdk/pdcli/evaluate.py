"""`pdsdk evaluate`: cross-validate by patient, beside the baselines."""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from pdcli.cohort_options import add_training_options, at_least, cohort_with_notes
from pdsdk.errors import InvalidInput
from pdsdk.extras import needs
from pdsdk.private_files import owner_only

#: How each of our own output files starts; no other file is written over.
_OPENINGS = {"predictions": b"repeat,patient,day,", "report": b"<title>Forecaster evaluation"}


def configure(parser: argparse.ArgumentParser) -> None:
    add_training_options(parser)
    parser.add_argument(
        "--protocol",
        choices=("examinations", "paper"),
        default="examinations",
        help="examinations (the default) is what a device faces; paper is the literature's",
    )
    parser.add_argument(
        "--repeats", type=at_least(1), metavar="N", help="of 5 folds (default 8, and 1 for paper)"
    )
    parser.add_argument(
        "--text",
        choices=("student", "mpnet"),
        default="student",
        help="what encodes the summaries: the bundle's small network, or mpnet (a download)",
    )
    parser.add_argument(
        "--ablations", action="store_true", help="add the paper's ablations, on the first repeat"
    )
    parser.add_argument("--json", action="store_true", help="print the summary as JSON")
    parser.add_argument("--predictions", type=Path, metavar="FILE", help="write each one as CSV")
    parser.add_argument("--report", type=Path, metavar="FILE", help="write an HTML report")


def run(args: argparse.Namespace) -> int:
    if args.ablations and args.protocol == "paper":
        raise InvalidInput("invalid_options", "--ablations goes with the examinations protocol.")
    for option, opening in _OPENINGS.items():
        _check_output(getattr(args, option), opening)
    with needs("train", "Evaluation"):
        from pdlab.evaluation_report import report_html
        from pdlab.evaluation_summary import findings, tables
        from pdlab.predictions import predictions_csv
        from pdtrain.evaluate import evaluate
        from pdtrain.jobs import Runner
        from pdtrain.presets import PRESETS

    runner = Runner.create(args.device, args.jobs)
    summary, predictions = evaluate(
        cohort_with_notes(args.cohort),
        PRESETS[args.preset],
        runner,
        protocol=args.protocol,
        repeats=args.repeats or (1 if args.protocol == "paper" else 8),
        seed=args.seed,
        text=args.text,
        ablations=args.ablations,
    )
    if args.json:
        print(json.dumps(summary))
    else:
        print("\n".join(findings(summary)), *tables(summary), sep="\n\n")
    if args.predictions:
        _write(args.predictions, predictions_csv(predictions))
    if args.report:
        _write(args.report, report_html(summary, predictions).encode())
    return 0


def _check_output(file: Path | None, opening: bytes) -> None:
    """Before the long run, not after it."""
    if file is None:
        return
    if file.exists():
        with file.open("rb") as stream:
            start = stream.read(400)
        if start and opening not in start:
            raise InvalidInput("output_exists", f"{file} holds something else: name a new file.")
    file.parent.mkdir(parents=True, exist_ok=True)


def _write(file: Path, content: bytes) -> None:
    """For its owner alone: it holds patients' scores."""
    with open(file, "wb", opener=owner_only) as stream:
        stream.write(content)
