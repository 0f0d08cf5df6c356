"""The network's sizes and training recipes."""

from __future__ import annotations

from dataclasses import dataclass

from pdsdk.runtime import MODALITIES


@dataclass(frozen=True)
class Preset:
    name: str
    hidden: int
    learning_rate: float
    epochs: int
    patience: int
    modalities: tuple[str, ...] = MODALITIES


PRESETS = {
    "paper": Preset("paper", hidden=256, learning_rate=3e-4, epochs=150, patience=25),
    "edge": Preset("edge", hidden=64, learning_rate=3e-4, epochs=40, patience=10),
}

#: The paper's ablations; the sixth is the whole model.
ABLATIONS = (
    ("clinical",),
    ("text",),
    ("clinical", "text"),
    ("clinical", "meta"),
    ("voice", "clinical", "meta"),
)
