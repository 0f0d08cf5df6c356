"""RPDE and DFA (Little et al. 2007), and PPE (Little et al. 2009)."""

from __future__ import annotations

import math

import numpy as np

from pdacoustics.arrays import Flags, Floats, Indices, Signal, windows

#: RPDE's and DFA's settings count samples at this rate.
RATE = 25_000

_DELAY, _RADIUS, _LONGEST = 35, 0.12, 1000
_DFA_WINDOWS = range(50, 101, 10)
_PPE_BINS, _PPE_SEMITONES = 31, 1.5


def rpde(samples: Signal) -> float | None:
    x = samples - samples.mean()
    x /= np.abs(x).max()
    count = len(x) - 3 * _DELAY
    x = np.append(x, np.full(_LONGEST, 9, np.float32))
    counts = np.zeros(_LONGEST + 1, np.intp)
    left = np.zeros(count, bool)
    waiting = np.ones(count, bool)
    for lag in range(1, _LONGEST + 1):
        d = np.square(x[lag : lag + count + 105] - x[: count + 105])
        d = d[:-35] + d[35:]
        inside = d[:-70] + d[70:] < _RADIUS**2
        back = inside & left & waiting
        counts[lag] = np.count_nonzero(back)
        waiting ^= back
        left |= ~inside
    return _entropy(counts) / math.log(_LONGEST) if counts.any() else None


def dfa(samples: Signal) -> float:
    """The slope of detrended fluctuation against window length, mapped into 0 to 1."""
    profile = np.cumsum(samples - samples.mean(), dtype=np.float64)
    fluctuation = []
    for width in _DFA_WINDOWS:
        rows = profile[: len(profile) // width * width].reshape(-1, width)
        ramp = np.arange(width) - (width - 1) / 2
        level, tilt = np.einsum("ij->i", rows), np.einsum("ij,j->i", rows, ramp)
        explained = np.square(level).sum() / width + np.square(tilt).sum() / np.square(ramp).sum()
        fluctuation.append((np.einsum("ij,ij->", rows, rows) - explained) / rows.size)
    scale = np.log(_DFA_WINDOWS)
    scale -= scale.mean()
    alpha = (scale * np.log(fluctuation)).sum() / np.square(scale).sum() / 2
    return 1 / (1 + math.exp(-alpha))


def ppe(f0_hz: Floats) -> float | None:
    """The entropy of what two earlier frames do not predict of F0 (0 where unvoiced), 0 to 1."""
    voiced: Flags = f0_hz > 0
    usable = voiced[2:] & voiced[1:-1] & voiced[:-2]
    if usable.sum() < 20:
        return None
    semitones = 12 * np.log2(np.where(voiced, f0_hz, 1))
    triples = windows(semitones - semitones[voiced].mean(), 3)[usable]
    weights = np.linalg.lstsq(triples[:, :2], triples[:, 2], rcond=None)[0]
    residual = triples[:, 2] - (triples[:, :2] * weights).sum(axis=1)
    bins = np.clip((residual / _PPE_SEMITONES + 1) * _PPE_BINS / 2, 0, _PPE_BINS - 1)
    return _entropy(np.bincount(bins.astype(np.intp))) / math.log(_PPE_BINS)


def _entropy(counts: Indices) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float((shares * np.log(1 / shares)).sum())
