"""Band-limited resampling, block by block, so that time is linear in duration."""

from __future__ import annotations

import math

import numpy as np

from pdacoustics.arrays import Signal, windows

#: The share of the narrower Nyquist band that passes unchanged; a half cosine closes the rest.
_FLAT = 0.92
#: The filter has rung out after this many samples of the lower rate.
_MARGIN = 80
_BLOCKS_AT_ONCE = 32


def resample(samples: Signal, rate: int, new_rate: int) -> Signal:
    """The same sound at `new_rate`, starting at the same instant; silence is assumed around it."""
    if rate == new_rate:
        return samples
    common = math.gcd(rate, new_rate)
    down, up = rate // common, new_rate // common
    # Lengths count units of `down` samples in and `up` samples out, which last equally long.
    margin = math.ceil(_MARGIN / min(up, down))
    block = 1 << (12 * margin).bit_length()
    hop = block - 2 * margin
    length = math.ceil(len(samples) * up / down)
    count = math.ceil(length / (hop * up))

    padded = np.zeros((count * hop + 2 * margin) * down, np.float32)
    padded[margin * down : margin * down + len(samples)] = samples
    blocks = windows(padded, block * down)[:: hop * down]
    closing = np.clip((1 - np.linspace(0, 1, block * min(up, down) // 2 + 1)) / (1 - _FLAT), 0, 1)
    response = (np.sin(np.pi / 2 * closing) ** 2).astype(np.float32)

    result = np.empty((count, hop * up), np.float32)
    for first in range(0, count, _BLOCKS_AT_ONCE):
        rows = slice(first, first + _BLOCKS_AT_ONCE)
        spectra = np.fft.rfft(blocks[rows], norm="forward")[:, : len(response)] * response
        result[rows] = np.fft.irfft(spectra, block * up, norm="forward")[
            :, margin * up : -margin * up
        ]
    return result.ravel()[:length]
