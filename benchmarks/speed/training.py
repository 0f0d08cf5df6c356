"""Each command runs once, with its default preset, on every core, from an empty cache. `train` and
`export` take a folder of synthetic patients, each examined twice and recorded weekly for the three
months between; training's time follows those patient-months, and the epoch at which it stops.
`evaluate` takes the UCI table (six months a patient) for one repeat, with its baselines and report;
under the `paper` protocol, whose networks train for longer, it takes the first 21 patients.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed.figures import DATA, Figure, Row, command
from pdlab.cohort_writing import write_cohort
from pdlab.simulation import simulate_cohort

SIZES = (42, 420)
UCI = DATA / "uci-telemonitoring" / "parkinsons_updrs.data"


def rows(folder: Path) -> Iterator[Row]:
    os.environ["XDG_CACHE_HOME"] = str(folder / "cache")  # nothing to resume from

    def train(size: int) -> Figure:
        cohort = folder / f"cohort-{size}"
        write_cohort(simulate_cohort(patients=size, examinations=2, seed=11), cohort)
        return command(f"{size} patients", "train", cohort, "--out", folder / f"bundle-{size}")

    def export(size: int, target: str) -> Figure:
        words = (folder / f"bundle-{size}", "--target", target, "--out", folder / target)
        return command(f"{size} patients", "export", *words)

    usual, large = SIZES
    yield Row("`pdsdk train`", train(usual), train(large), "4 networks, and the export")
    for target, graphs in (("phone", 2), ("jetson", 3)):
        figures = (export(usual, target), export(large, target))
        yield Row(f"`pdsdk export --target {target}`", *figures, f"{graphs} graphs, each checked")

    header, *lines = UCI.read_text().splitlines(keepends=True)
    half = folder / "half.csv"
    half.write_text(header + "".join(line for line in lines if int(line.split(",")[0]) <= 21))
    for protocol, table, patients, fitted in (
        ("examinations", UCI, 42, "20 networks, 20 baselines"),
        ("paper", half, 21, "5 networks"),
    ):
        words = ("--protocol", protocol, "--repeats", 1, "--report", folder / "report.html")
        figure = command(f"{patients} patients", "evaluate", table, *words)
        yield Row(f"`pdsdk evaluate --protocol {protocol}`", figure, beside=fitted)
