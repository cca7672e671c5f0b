"""Reports: a summary holds the figures, a layout arranges them in blocks, a renderer draws them."""

from hitmiss._report.report import Report

__all__ = ["Report"]
