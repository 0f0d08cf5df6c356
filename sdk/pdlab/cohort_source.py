"""Reads a cohort from wherever the user points."""

from __future__ import annotations

from pathlib import Path

from pdlab.cohort import Cohort
from pdlab.simulation import simulate_cohort
from pdlab.uci import read_uci
from pdsdk.errors import InvalidInput


def read_cohort(source: str | Path) -> Cohort:
    """A UCI table or, where no such path exists, `simulated` or `simulated-unrelated`."""
    if Path(source).is_file():
        return read_uci(Path(source))
    if str(source) in ("simulated", "simulated-unrelated"):
        return simulate_cohort(voice_tracks_score=str(source) == "simulated")
    raise InvalidInput("cohort_not_found", f"There is no cohort at {source}.")
