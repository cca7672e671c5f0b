"""Pickles of the first release name this module."""

from hitmiss._report.migration import OldLayouts as Layouts

__all__ = ["Layouts"]
