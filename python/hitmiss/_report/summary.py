"""Pickles of the first release name this module."""

from hitmiss._report.migration import OldSummary as Summary
from hitmiss._report.summaries import Slice

__all__ = ["Slice", "Summary"]
