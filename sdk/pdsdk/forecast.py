"""A forecast, with what it rests on and how it came about."""

from __future__ import annotations

import datetime
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from pdsdk.bundle import Bundle
from pdsdk.calibration import LONGEST_GAP_DAYS, Footing
from pdsdk.caveats import Caveat, caveats
from pdsdk.entries import Event, Examination, KeptForecast
from pdsdk.errors import NoForecast
from pdsdk.features import build_inputs
from pdsdk.history import History
from pdsdk.runtimes import MODALITIES
from pdsdk.scales import SCALES


@dataclass(frozen=True)
class Explanation:
    """value = anchor + voice_points + context_points, in the forecast's scale and within it."""

    #: What the examinations alone give.
    anchor: float
    #: What the change in the voice since the examination adds.
    voice_points: float
    #: What the network adds for other reasons, such as age.
    context_points: float
    #: The share of the network's correction that is used, from 0 to 1.
    weight: float
    #: The network's whole correction, before `weight`. For checks, not for patients.
    unshrunk_points: float
    #: The network's attention to voice, clinical, meta and text; they sum to 1.
    modality_weights: dict[str, float]
    text: str


@dataclass(frozen=True)
class Forecast:
    """What an examination on `date` would score: from `low` to `high`, 9 times in 10."""

    value: float
    low: float
    high: float
    date: datetime.date
    scale: str
    state: str
    caveats: tuple[Caveat, ...]
    explanation: Explanation
    last_examination: Examination
    #: Days with a recording among the last 180.
    check_ins: int
    model_version: str

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON."""
        return asdict(self) | {
            "date": self.date.isoformat(),
            "last_examination": self.last_examination.to_dict(),
        }

    def as_entry(self, made_at: datetime.datetime) -> KeptForecast:
        """To a tenth of a point, so that two devices' rounding gives one entry."""
        return KeptForecast.create(
            made_at,
            date=self.date.isoformat(),
            **{name: _to_a_tenth(getattr(self, name)) for name in ("value", "low", "high")},
            scale=self.scale,
            state=self.state,
            model_version=self.model_version,
            examination=self.last_examination.id,
            explanation=self.explanation.text,
            caveats=[asdict(caveat) for caveat in self.caveats],
        )


def make_forecast(
    bundle: Bundle, history: History, events: Sequence[Event], horizon_days: int
) -> Forecast:
    last = history.examinations[-1]
    if history.days_since_examination + horizon_days > LONGEST_GAP_DAYS:
        raise NoForecast(
            "examination_too_old",
            f"The last examination was on {last.day}, and forecasts reach about six months past "
            f"it, to {last.day + datetime.timedelta(LONGEST_GAP_DAYS)}: a later date needs a new "
            "examination.",
        )
    manifest, scale = bundle.manifest, SCALES[last.scale]
    calibration = manifest.calibration
    footing = Footing.of(history, horizon_days)
    corrections, modality_weights = bundle.runtime.run(build_inputs(history, horizon_days))
    correction, had_voice_not_changed = corrections.tolist()
    value, low, high = calibration.interval(footing, correction, scale)
    points = footing.ramp * scale.slope
    voice_points = calibration.weight * points * (correction - had_voice_not_changed) + 0.0
    return Forecast(
        value=value,
        low=low,
        high=high,
        date=datetime.date.fromordinal(history.day + horizon_days),
        scale=last.scale,
        state=last.state,
        caveats=caveats(manifest, history, events),
        explanation=Explanation(
            anchor=scale.clip(scale.from_updrs(footing.anchored(calibration.anchor)[0])),
            voice_points=voice_points,
            context_points=calibration.weight * points * had_voice_not_changed + 0.0,
            weight=calibration.weight,
            unshrunk_points=points * correction,
            modality_weights=dict(zip(MODALITIES, modality_weights[0].tolist(), strict=True)),
            text=_in_words(bundle, history, voice_points),
        ),
        last_examination=last,
        check_ins=history.voice.check_ins,
        model_version=manifest.model_version,
    )


def _to_a_tenth(points: float) -> float:
    """On the same side of a half, since screens round it again: 40.53 must still read as 41."""
    tenth = round(points, 1)
    if round(tenth) == round(points):
        return tenth
    return round(tenth + math.copysign(0.1, points - tenth), 1)


def _in_words(bundle: Bundle, history: History, voice_points: float) -> str:
    alone = "This forecast rests on the examinations alone"
    chance = "in testing, the voice added nothing that could be told from chance"
    if not bundle.manifest.calibration.weight:
        return f"{alone}: {chance}."
    if not history.voice.check_ins:
        return f"{alone}: there are no recent recordings."
    moved = f"The voice moves this forecast by {voice_points:+.1f} points"
    return f"{moved}." if bundle.manifest.validation.voice_helps else f"{moved}, but {chance}."
