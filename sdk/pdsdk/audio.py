"""Reads a recording, from a file, bytes or an array, as one channel at its own sample rate."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Sequence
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
_SHORT_CHUNK = re.compile(r"^ *(?:data|SSND|riff|Riff size) *: (\d+) \(should be (\d+)\)", re.M)
_SHORT_OGG = re.compile(r"lacks an end-of-stream bit\.\n.*Junk after|ended unexpectedly")
#: A recorder that writes to a pipe cannot know the length, and declares about 2 or 4 GiB.
_UNKNOWN_LENGTH = 0x7FFF0000
#: libsndfile's count of frames for a FLAC that was written so.
_UNKNOWN_FRAMES = 2**63 - 1
#: A compressed file may decode to a little less than it declares, but no less than this share.
_WHOLE = 0.95
#: No header alone is this long.
_HEADER_BYTES = 8192
_TAG_BYTES = 1024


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
    if not isinstance(source, Sequence) and not hasattr(source, "__array__"):
        raise InvalidInput(
            "invalid_source",
            f"A {type(source).__name__} is not a recording: give a path, bytes or an array.",
        )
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
    except (FileNotFoundError, ValueError):  # the latter for a name that no file can have
        raise InvalidInput("file_not_found", f"There is no file {path}: check the path.") from None
    except OSError as error:
        raise InvalidInput(
            "unreadable_file",
            f"{path} cannot be read ({error.strerror}): check the path and its permissions.",
        ) from None


def _decode(file: BinaryIO) -> Audio:
    is_mp4 = file.read(8)[4:] == b"ftyp"
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    audio = _decode_mp4(file) if is_mp4 else _decode_sndfile(file)
    if not len(audio.samples) and size > _HEADER_BYTES:  # the recorder died before closing it
        raise _cut_short()
    return audio


def _decode_sndfile(file: BinaryIO) -> Audio:
    import soundfile

    try:
        sound = soundfile.SoundFile(file)
    except (soundfile.LibsndfileError, TypeError):  # the latter for a name that ends in .raw
        raise _not_audio() from None
    with sound:
        rate = checked_rate(sound.samplerate)
        if sound.frames == _UNKNOWN_FRAMES:
            raise _unknown_length()
        check_duration(sound.frames / rate)
        try:
            samples = sound.read(sound.frames, dtype="float32")
        except soundfile.LibsndfileError:
            raise _cut_short() from None
        # Without a header that counts its frames, an MP3 is read only as far as a guess.
        if sound.format == "MP3" and len(file.read()) > (1 - _WHOLE) * file.tell() + _TAG_BYTES:
            raise _unknown_length()
        log = sound.extra_info
        if (
            len(samples) < _WHOLE * sound.frames
            or _SHORT_OGG.search(log)
            or any(int(has) < int(due) < _UNKNOWN_LENGTH for due, has in _SHORT_CHUNK.findall(log))
        ):
            raise _cut_short()
        return Audio(mono(samples), rate, lossy=not sound.subtype.startswith(_LOSSLESS))


def _decode_mp4(file: BinaryIO) -> Audio:
    with needs("m4a", "Reading m4a"):
        import av

    blocks, length = [], 0
    try:
        with av.open(file, "r", format="mp4", metadata_errors="ignore") as container:
            if not container.streams.audio or not container.streams.audio[0].codec_context:
                raise _not_audio()
            stream = container.streams.audio[0]
            declared_s = float((stream.duration or 0) * (stream.time_base or 0))
            check_duration(declared_s)
            lossy = not stream.codec_context.codec.lossless
            planar = av.AudioResampler(format="fltp")  # changes the samples' type, not their rate
            for frame in container.decode(stream):
                rate, length = checked_rate(frame.sample_rate), length + frame.samples
                check_duration(length / rate)  # a header can understate it
                blocks += [block.to_ndarray() for block in planar.resample(frame)]
    except av.FFmpegError:
        raise _cut_short() from None
    if not blocks or length / rate < _WHOLE * declared_s:
        raise _cut_short()
    return Audio(mono(np.concatenate(blocks, axis=1).T), rate, lossy)


def _not_audio() -> InvalidInput:
    return InvalidInput(
        "not_audio", "This is not audio in a known format: use WAV, FLAC, OGG, MP3 or m4a."
    )


def _unknown_length() -> InvalidInput:
    return InvalidInput(
        "unknown_length", "The audio file does not state its length: export it again, as WAV."
    )


def _cut_short() -> InvalidInput:
    return InvalidInput(
        "cut_short", "The audio file is cut short or damaged: copy or record it again."
    )
