"""Workstation work without torch: tables, cohorts, batch analysis, plots and reports."""
