"""A cross-validation as one HTML page that needs no other file."""

from __future__ import annotations

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2

from pdlab.evaluation_plots import plots
from pdlab.evaluation_summary import findings, tables
from pdlab.predictions import Prediction


def report_html(summary: dict[str, Any], predictions: Sequence[Prediction]) -> str:
    source = Path(__file__).with_suffix(".jinja").read_text("utf-8")
    template = jinja2.Environment(autoescape=True).from_string(source)
    return template.render(
        summary=summary,
        findings=findings(summary),
        tables=tables(summary),
        plots=[(text, base64.b64encode(png).decode()) for text, png in plots(summary, predictions)],
    )
