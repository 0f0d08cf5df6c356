"""A screening evaluation as one HTML page that needs no other file."""

from __future__ import annotations

from pdlab.html_report import render
from pdlab.screening import findings
from pdlab.screening.plots import sections
from pdlab.screening.results import Results


def report_html(results: Results, summary: findings.Summary) -> str:
    return render(
        __file__,
        summary=summary,
        warnings=findings.warnings(summary),
        findings=findings.findings(summary),
        tables=findings.tables(summary),
        sections=sections(results, summary),
    )
