"""Reads a recording, from a file, bytes or an array, as one channel at its own sample rate."""

from __future__ import annotations

import io
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from pdacoustics.arrays import Signal
from pdacoustics.waveform import check_duration, checked_rate, mono
from pdsdk.errors import Error, InvalidInput
from pdsdk.extras import needs

#: libsndfile's names for plain samples. FLAC reports these too.
_LOSSLESS = ("PCM_", "FLOAT", "DOUBLE", "ALAC_")
#: libsndfile reads what is left of a cut file, and tells of the loss only in its log.
_SHORT_CHUNK = re.compile(r"^\s*(?:data|SSND|Data Size)\s*: (\d+) \(should be (\d+)\)", re.M)
#: A recorder that writes to a pipe cannot know the length, and declares about 2 or 4 GiB.
_UNKNOWN_LENGTH = 0x7FFF0000


@dataclass(frozen=True, eq=False)
class Audio:
    """Mono samples in single precision; those of an integer format lie in -1 to 1."""

    samples: Signal = field(repr=False)
    sample_rate: int
    lossy: bool = False  #: whether it was stored with a codec that drops detail


Source: TypeAlias = "str | os.PathLike[str] | bytes | bytearray | memoryview | Audio | ArrayLike"


def load(source: Source, sample_rate: int | None = None) -> Audio:
    """Decode and check a recording. An array needs `sample_rate`; nothing is ever resampled."""
    try:
        audio = _load(source, sample_rate)
        if sample_rate is not None and checked_rate(sample_rate) != audio.sample_rate:
            raise InvalidInput(
                "conflicting_sample_rate",
                f"The audio is at {audio.sample_rate} Hz, not {sample_rate}: "
                "give sample_rate only with an array.",
            )
    except Error as error:
        if type(error) is Error:  # pdacoustics lies beneath the SDK's kinds of error
            raise InvalidInput(error.code, error.message) from None
        raise
    return audio


def _load(source: Source, sample_rate: int | None) -> Audio:
    if isinstance(source, Audio):
        return source
    if isinstance(source, bytes | bytearray | memoryview):
        return _decode(io.BytesIO(source))
    if isinstance(source, str | os.PathLike):
        with _open(Path(source)) as file:
            return _decode(file)
    samples = mono(source)
    if sample_rate is None:
        raise InvalidInput(
            "missing_sample_rate", "An array needs its rate: pass sample_rate=44100, for example."
        )
    rate = checked_rate(sample_rate)
    check_duration(len(samples) / rate)
    return Audio(samples, rate)


def _open(path: Path) -> BinaryIO:
    try:
        if path.exists() and not path.is_file():  # opening a pipe could wait for ever
            raise InvalidInput("not_a_file", f"{path} is not a regular file: name a recording.")
        return path.open("rb")
    except FileNotFoundError:
        raise InvalidInput("file_not_found", f"There is no file {path}: check the path.") from None
    except OSError as error:
        raise InvalidInput(
            "unreadable_file",
            f"{path} cannot be read ({error.strerror}): check the path and its permissions.",
        ) from None


def _decode(file: BinaryIO) -> Audio:
    is_mp4 = file.read(8)[4:] == b"ftyp"
    file.seek(0)
    return _decode_mp4(file) if is_mp4 else _decode_sndfile(file)


def _decode_sndfile(file: BinaryIO) -> Audio:
    import soundfile

    try:
        sound = soundfile.SoundFile(file)
    except soundfile.LibsndfileError:
        raise _not_audio() from None
    with sound:
        rate = checked_rate(sound.samplerate)
        check_duration(sound.frames / rate)
        try:
            samples = sound.read(dtype="float32")
        except soundfile.LibsndfileError:
            raise _cut_short() from None
        sizes = _SHORT_CHUNK.findall(sound.extra_info)
        if any(int(found) < int(declared) < _UNKNOWN_LENGTH for declared, found in sizes):
            raise _cut_short()
        return Audio(mono(samples), rate, lossy=not sound.subtype.startswith(_LOSSLESS))


def _decode_mp4(file: BinaryIO) -> Audio:
    with needs("m4a", "Reading m4a"):
        import av

    try:
        with av.open(file, "r", format="mp4") as container:
            if not container.streams.audio:
                raise _not_audio()
            stream = container.streams.audio[0]
            rate = checked_rate(stream.rate)
            check_duration((container.duration or 0) / av.time_base)
            planar = av.AudioResampler(format="fltp")
            blocks = [
                block.to_ndarray()
                for frame in container.decode(stream)
                for block in planar.resample(frame)
            ]
            lossy = not stream.codec_context.codec.lossless
    except av.FFmpegError:
        raise _cut_short() from None
    return Audio(mono(np.concatenate(blocks, axis=1).T), rate, lossy)


def _not_audio() -> InvalidInput:
    return InvalidInput(
        "not_audio", "This is not audio in a known format: use WAV, FLAC, OGG, MP3 or m4a."
    )


def _cut_short() -> InvalidInput:
    return InvalidInput(
        "cut_short", "The audio file is cut short or damaged: copy or record it again."
    )
