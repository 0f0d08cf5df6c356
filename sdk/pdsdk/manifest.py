"""What a bundle says about itself: its manifest.json."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from typing import Any

from pdacoustics.names import DEFINITIONS_VERSION
from pdsdk.calibration import Calibration
from pdsdk.digest import json_digest
from pdsdk.errors import BundleError
from pdsdk.features import FEATURES_VERSION, LAYOUT, WINDOW

FORMAT = "pdsdk-forecaster"
FORMAT_VERSION = 1

_INPUTS = {"version": FEATURES_VERSION, "window": WINDOW} | {k: list(v) for k, v in LAYOUT.items()}


@dataclass(frozen=True)
class TrainingData:
    """Who the model learned from, and so whom it was validated on. Scores are original UPDRS."""

    name: str
    credit: str
    synthetic: bool
    patients: int
    examinations: int
    recordings: int
    sexes: list[str]
    scales: list[str]
    states: list[str]
    engines: list[str]


@dataclass(frozen=True)
class Validation:
    """Errors in points at held-out patients' examinations, forecast on the day."""

    examinations: int
    carry_forward_rmse: float
    anchor_rmse: float
    unshrunk_rmse: float
    model_rmse: float
    #: Whether the voice lowered the error by more than chance would.
    voice_helps: bool


@dataclass(frozen=True)
class Manifest:
    model_version: str
    calibration: Calibration
    training_data: TrainingData
    validation: Validation
    #: How the network was trained and exported; nothing on the device depends on it.
    provenance: dict[str, Any]
    graph: str
    #: file name -> SHA-256
    files: dict[str, str]

    def to_json(self) -> str:
        content = {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "definitions_version": DEFINITIONS_VERSION,
            **asdict(self),
            "inputs": _INPUTS,
        }
        return json.dumps({"sha256": json_digest(content)} | content, indent=1) + "\n"

    @classmethod
    def from_json(cls, text: bytes, name: str) -> Manifest:
        try:
            content = json.loads(text)
            if content["format"] != FORMAT:
                raise ValueError
            if content["format_version"] > FORMAT_VERSION:
                raise BundleError("bundle_too_new", f"{name} needs a later release: upgrade pdsdk.")
            if content.pop("sha256") != json_digest(content):
                raise ValueError
            if (
                content["definitions_version"] != DEFINITIONS_VERSION
                or content["inputs"] != _INPUTS
            ):
                raise BundleError(
                    "bundle_mismatch",
                    f"{name} was trained on other definitions of the measures or inputs than this "
                    "release computes: train it again with this release.",
                )
            return cls(
                model_version=content["model_version"],
                calibration=Calibration.from_dict(content["calibration"]),
                training_data=TrainingData(**content["training_data"]),
                validation=Validation(**content["validation"]),
                provenance=content["provenance"],
                graph=content["graph"],
                files=content["files"],
            )
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise BundleError(
                "bundle_damaged", f"The manifest of {name} is damaged or was edited: copy it again."
            ) from None
