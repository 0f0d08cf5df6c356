"""A cross-validation as one HTML page that needs no other file."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pdlab.evaluation_plots import plots
from pdlab.evaluation_summary import findings, tables
from pdlab.html_report import render
from pdlab.predictions import Prediction


def report_html(summary: dict[str, Any], predictions: Sequence[Prediction]) -> str:
    return render(
        __file__,
        summary=summary,
        findings=findings(summary),
        tables=tables(summary),
        plots=plots(summary, predictions),
    )
