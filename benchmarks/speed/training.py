"""Each command runs once, with its default preset, on every core, from an empty cache. It takes a
folder of synthetic patients, each examined twice and recorded weekly for the three months between;
training's time follows those patient-months, and the epoch at which it stops. `evaluate` runs one
repeat, with its baselines and report. The `paper` protocol needs interpolated labels, and takes the
first ten patients of the UCI table (six months each).
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed.figures import DATA, Figure, Row, command
from pdlab.cohort_writing import write_cohort
from pdlab.simulation import simulate_cohort

TRAINED = (24, 240)
#: With fewer than twelve, a fold is too small to train on.
EVALUATED = (12, 120)
UCI = DATA / "uci-telemonitoring" / "parkinsons_updrs.data"


def rows(folder: Path) -> Iterator[Row]:
    os.environ["XDG_CACHE_HOME"] = str(folder / "cache")  # nothing to resume from
    cohorts = {size: folder / f"cohort-{size}" for size in TRAINED + EVALUATED}
    for size, cohort in cohorts.items():
        write_cohort(simulate_cohort(patients=size, examinations=2, seed=11), cohort)
    header, *lines = UCI.read_text().splitlines(keepends=True)
    ten = folder / "ten.csv"
    ten.write_text(header + "".join(line for line in lines if int(line.split(",")[0]) <= 10))

    def train(size: int) -> Figure:
        words = (cohorts[size], "--out", folder / f"bundle-{size}")
        return command(f"{size} patients", "train", *words)

    def export(size: int, target: str) -> Figure:
        words = (folder / f"bundle-{size}", "--target", target, "--out", folder / target)
        return command(f"{size} patients", "export", *words)

    def evaluate(size: int, *words: object) -> Figure:
        once = ("--repeats", 1, "--report", folder / "report.html")
        return command(f"{size} patients", "evaluate", *words, *once)

    usual, large = map(train, TRAINED)
    yield Row("`pdsdk train`", usual, large, "4 networks, and the export")
    for target, graphs in (("phone", 2), ("jetson", 3)):
        usual, large = (export(size, target) for size in TRAINED)
        yield Row(
            f"`pdsdk export --target {target}`", usual, large, f"{graphs} graphs, each checked"
        )
    usual, large = (evaluate(size, cohorts[size]) for size in EVALUATED)
    yield Row("`pdsdk evaluate`", usual, large, "20 networks, 20 baselines")
    paper = evaluate(10, ten, "--protocol", "paper")
    yield Row("`pdsdk evaluate --protocol paper`", paper, beside="5 networks")
