"""An evaluation as one HTML file, with no scripts and no external resources."""

from floorwalker.evaluation.report.page import render_report

__all__ = ["render_report"]
