"""Finds the steady vowel among the silence, breaths, coughs and false starts of a take."""

from __future__ import annotations

from pdacoustics.arrays import quantile, runs
from pdacoustics.pitch import Pitch


def find_vowel(pitch: Pitch) -> slice | None:
    """The frames of the longest held vowel, or None if nothing is voiced."""
    level, voiced = pitch.spectra.level_db, pitch.voiced
    if voiced.sum() < 10:
        return None
    loud = level > quantile(level[voiced], 0.9) - 20
    start, stop = max(runs(loud), key=lambda run: voiced[run[0] : run[1]].sum())
    held = (voiced & (level > quantile(level[start:stop], 0.5) - 10))[start:stop].nonzero()[0]
    return slice(start + int(held[0]), start + int(held[-1]) + 1) if len(held) else None
