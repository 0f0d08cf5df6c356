"""Marks each glottal cycle by matching its waveform with its neighbour's."""

from __future__ import annotations

import math

import numpy as np

from pdacoustics.arrays import Floats, Signal, runs, windows
from pdacoustics.pitch import Pitch
from pdacoustics.spectra import SILENCE, STEP_S

#: The next cycle is sought this many expected periods away.
_NEAREST, _FARTHEST = 0.8, 1.25
_LEAST_MATCH = 0.3
#: A cycle's amplitude is weighed over this share of a period on each side of its mark.
_AMPLITUDE_REACH = 0.2
_CYCLES_AT_ONCE = 256


def find_cycles(samples: Signal, pitch: Pitch) -> Floats:
    """Times in seconds, one in each cycle of every voiced stretch, all at the same phase.

    Each stretch is walked in both directions from the largest excursion at its middle.
    """
    spectra = pitch.spectra
    rate, step = spectra.rate, STEP_S * spectra.rate
    centres = spectra.times * rate - 0.5
    marks: list[float] = []
    for first, stop in runs(pitch.voiced):
        periods = (rate / pitch.f0_hz[first:stop]).tolist()
        margin = math.ceil(2 * max(periods))
        low, high = centres[first] - step / 2, centres[stop - 1] + step / 2
        begin = max(int(low) - margin, 0)
        piece = samples[begin : int(high) + margin]
        low, high, half = low - begin, high - begin, periods[len(periods) // 2] / 2
        around = slice(int((low + high) / 2 - half), math.ceil((low + high) / 2 + half) + 1)
        origin = _extremum(piece, around)
        energy = np.zeros(len(piece) + 1)
        np.cumsum(np.square(piece, dtype=np.float64), out=energy[1:])
        back, forth = (_walk(piece, energy, periods, low, high, origin, way) for way in (-1, 1))
        # Two stretches with a frame between them may both reach the cycle there.
        earliest = marks[-1] - begin + _NEAREST * periods[0] if marks else -1.0
        marks += [begin + mark for mark in (*back[::-1], origin, *forth) if mark > earliest]
    return (np.array(marks) + 0.5) / rate


def cycle_amplitudes(samples: Signal, rate: int, cycles: Floats) -> Floats:
    """The Hann-weighted RMS around each mark that has a neighbour on both sides."""
    marks = cycles * rate - 0.5
    # A pause is no period: capping it keeps the rows short, and the caller drops its ends.
    reach = _AMPLITUDE_REACH * np.minimum(np.diff(marks), 0.02 * rate)
    marks = marks[1:-1]
    before, after = ((np.pi / side).astype(np.float32) for side in (reach[:-1], reach[1:]))
    amplitudes = np.empty(len(marks))
    for first in range(0, len(marks), _CYCLES_AT_ONCE):
        rows = slice(first, first + _CYCLES_AT_ONCE)
        half = math.ceil(reach[first : first + _CYCLES_AT_ONCE + 1].max())
        starts = np.clip(marks[rows].astype(np.intp) - half + 1, 0, len(samples) - 2 * half)
        away = (
            np.arange(2 * half, dtype=np.float32)
            + (starts - marks[rows]).astype(np.float32)[:, None]
        )
        phase = np.maximum(away * after[rows, None], away * -before[rows, None])
        weight = 1 + np.cos(np.minimum(phase, np.float32(np.pi)))
        weighted = windows(samples, 2 * half)[starts] * weight
        amplitudes[rows] = np.einsum("ij,ij->i", weighted, weighted) / (
            np.einsum("ij,ij->i", weight, weight) + SILENCE
        )
    return np.sqrt(amplitudes)


def _extremum(piece: Signal, around: slice) -> float:
    size = np.abs(piece[around])
    index = int(size.argmax())
    if 0 < index < len(size) - 1:
        return float(around.start + index + _vertex(*size[index - 1 : index + 2].tolist()))
    return float(around.start + index)


def _vertex(before: float, top: float, after: float) -> float:
    """Where the parabola through three neighbouring values peaks, from the middle one."""
    return (after - before) / (2 * (2 * top - before - after) + SILENCE)


def _walk(
    piece: Signal,
    energy: Floats,
    periods: list[float],
    low: float,
    high: float,
    mark: float,
    way: int,
) -> list[float]:
    """The marks after `mark` (or before, if `way` is -1) as far as `low` and `high`, in samples."""
    marks: list[float] = []
    frames_per_sample, last = len(periods) / (high - low), len(periods) - 1
    near, far = (_NEAREST, _FARTHEST) if way > 0 else (-_FARTHEST, -_NEAREST)
    while True:
        place = min(max((mark - low) * frames_per_sample - 0.5, 0), last)
        frame = int(place)
        period = periods[frame]
        if frame < last:
            period += (place - frame) * (periods[frame + 1] - period)
        left, right = int(mark - period / 2 + 0.5), int(mark + period / 2 + 1.5)
        start, stop = int(mark + (near - 0.5) * period), int(mark + (far - 0.5) * period) + 2
        width = right - left
        if min(left, start) < 0 or max(right, stop + width) > len(piece):
            return marks
        match = np.correlate(piece[start : stop + width - 1], piece[left:right]) / np.sqrt(
            energy[start + width : stop + width] - energy[start:stop] + SILENCE
        )
        index = int(match.argmax())
        if not 0 < index < stop - start - 1:
            inner = match[1:-1]
            index = int((inner * ((inner >= match[:-2]) & (inner >= match[2:]))).argmax()) + 1
        before, top, after = match[index - 1 : index + 2].tolist()
        found = before <= top >= after
        mark += start + index - left + _vertex(before, top, after) if found else way * period
        if not low <= mark <= high:
            return marks
        if found and top > _LEAST_MATCH * math.sqrt(energy[right] - energy[left]):
            marks.append(mark)
