"""A trained forecaster, and its safetensors file."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_model, save_model
from torch import nn

from pdsdk.calibration import Calibration
from pdsdk.errors import InvalidInput
from pdsdk.manifest import TrainingData, Validation
from pdtrain.dcan import Dcan
from pdtrain.presets import Preset
from pdtrain.student import Student


@dataclass(frozen=True)
class Checkpoint:
    network: Dcan
    student: Student
    preset: Preset
    seed: int
    calibration: Calibration
    validation: Validation
    training_data: TrainingData

    def save(self, file: Path) -> None:
        parts = ("preset", "calibration", "validation", "training_data")
        about = {name: asdict(getattr(self, name)) for name in parts} | {"seed": self.seed}
        save_model(_both(self.network, self.student), str(file), {"pdsdk": json.dumps(about)})

    @classmethod
    def load(cls, file: Path) -> Checkpoint:
        try:
            with safe_open(file, "pt") as opened:
                about: dict[str, Any] = json.loads(opened.metadata()["pdsdk"])
            preset = Preset(
                **about["preset"] | {"modalities": tuple(about["preset"]["modalities"])}
            )
            network, student = Dcan(preset), Student()
            load_model(_both(network, student), file)
        except (OSError, SafetensorError, KeyError, TypeError, RuntimeError) as error:
            raise InvalidInput(
                "not_a_checkpoint", f"{file} is not a checkpoint that `pdsdk train` wrote: {error}"
            ) from error
        return cls(
            network.eval(),
            student.eval(),
            preset,
            about["seed"],
            Calibration.from_dict(about["calibration"]),
            Validation(**about["validation"]),
            TrainingData(**about["training_data"]),
        )


def _both(network: Dcan, student: Student) -> nn.Module:
    return nn.ModuleDict({"network": network, "student": student})
