"""RPDE and DFA (Little et al. 2007), and PPE (Little et al. 2009).

RPDE and DFA take samples at 25 kHz, with a mean of zero.
"""

from __future__ import annotations

import math

import numpy as np

from pdacoustics.arrays import Flags, Floats, Indices, Signal, windows, without
from pdacoustics.recurrence import LONGEST, return_counts

_DFA_WINDOWS = range(50, 101, 10)
_PPE_BINS, _PPE_SEMITONES = 31, 1.5


def rpde(samples: Signal) -> float:
    """The entropy of the times to return, 0 to 1; NaN if the path never returns."""
    counts = return_counts(samples / max(samples.max(), -samples.min()))
    return _entropy(counts) / math.log(LONGEST) if counts.any() else math.nan


def dfa(samples: Signal) -> float:
    """The slope of detrended fluctuation against window length, mapped into 0 to 1."""
    profile = samples.astype(np.float64)
    np.cumsum(profile, out=profile)
    total = np.einsum("i,i->", profile, profile)
    fluctuation = []
    for width in _DFA_WINDOWS:
        used = len(profile) // width * width
        rows, ramp = profile[:used].reshape(-1, width), np.arange(width) - (width - 1) / 2
        level, tilt = np.einsum("ij->i", rows), np.einsum("ij,j->i", rows, ramp)
        # What each window's straight line explains is taken from the sum of squares.
        explained = (level * level + tilt * tilt * (12 / (width**2 - 1))).sum() / width
        fluctuation.append((total - np.square(profile[used:]).sum() - explained) / used)
    scale = np.log(_DFA_WINDOWS)
    scale -= scale.mean()
    alpha = (scale * np.log(fluctuation)).sum() / np.square(scale).sum() / 2
    return 1 / (1 + math.exp(-alpha))


def ppe(f0_hz: Floats) -> float:
    """The entropy of what two earlier frames do not predict of F0 (0 where unvoiced), 0 to 1."""
    voiced: Flags = f0_hz > 0
    usable = voiced[2:] & voiced[1:-1] & voiced[:-2]
    if usable.sum() < 20:
        return math.nan
    semitones = 12 * np.log2(np.where(voiced, f0_hz, 1))
    residual, last, older = windows(semitones - semitones[voiced].mean(), 3)[usable].T[::-1]
    # Least squares on two columns, by projection, which needs no linear algebra library.
    residual = without(without(residual, last), without(older, last))
    bins = np.clip((residual / _PPE_SEMITONES + 1) * _PPE_BINS / 2, 0, _PPE_BINS - 1)
    return _entropy(np.bincount(bins.astype(np.intp))) / math.log(_PPE_BINS)


def _entropy(counts: Indices) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float((shares * np.log(1 / shares)).sum())
