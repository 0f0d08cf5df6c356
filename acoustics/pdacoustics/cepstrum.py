"""Smoothed cepstral peak prominence (Hillenbrand and Houde 1996)."""

from __future__ import annotations

import numpy as np

from pdacoustics.spectra import FRAMES_AT_ONCE, SILENCE, Spectra

_BAND_HZ = 4000
_LOWEST_HZ, _HIGHEST_HZ = 60, 600
_TREND_FROM_S = 0.001
_QUEFRENCY_SMOOTHING_S = 0.0005


def cpps(spectra: Spectra) -> float:
    """How far the cepstrum's peak stands over its trend, in dB, as a mean over all frames."""
    bins = min(round(_BAND_HZ / spectra.bin_hz) + 1, spectra.power.shape[1])
    size = 1 << (2 * bins - 3).bit_length()
    step_s = 1 / (size * spectra.bin_hz)
    span = round(_QUEFRENCY_SMOOTHING_S / step_s)
    quefrency = (np.arange(size // 2 - span + 1) + (span - 1) / 2) * step_s
    begin, low, high = np.searchsorted(quefrency, [_TREND_FROM_S, 1 / _HIGHEST_HZ, 1 / _LOWEST_HZ])
    centred = (quefrency - quefrency[begin:].mean()).astype(np.float32)
    prominences = []
    for first in range(0, len(spectra.starts) - 1, 4 * FRAMES_AT_ONCE):
        level = np.log(spectra.power[first : first + 4 * FRAMES_AT_ONCE, :bins] + SILENCE)
        level -= level.mean(axis=1, keepdims=True)
        power = np.square(np.fft.irfft(level, size)[:, : size // 2])
        power = power[1::2] + power[:-1:2]
        smooth = sum(power[:, shift : shift + len(quefrency)] for shift in range(span))
        decibels = 10 * np.log10(smooth + SILENCE)
        tilt = np.einsum("ij,j->i", decibels[:, begin:], centred[begin:])
        tilt /= np.square(centred[begin:]).sum()
        peak = decibels[:, low:high].argmax(axis=1) + low
        trend = decibels[:, begin:].mean(axis=1) + tilt * centred[peak]
        prominences.append(decibels[np.arange(len(peak)), peak] - trend)
    return float(np.concatenate(prominences).mean())
