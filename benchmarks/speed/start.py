"""Each is a new process, timed nine times; each command's help three times."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed.figures import Row, command, slowest
from pdcli.main import COMMANDS


def rows(folder: Path) -> Iterator[Row]:
    yield Row("`pdsdk --help`", command("", "--help", repeats=9), beside="target 150 ms")
    helps = {f"`{name}`": (command("", name, "--help", repeats=3), None) for name in COMMANDS}
    yield slowest("commands' `--help`", helps)
    line = "from pdsdk import Forecaster"
    yield Row(f"`{line}`", command("", "-c", line, repeats=9, program=Path(sys.executable)))
    yield Row("`pdsdk demo`", command("", "demo", repeats=9))
