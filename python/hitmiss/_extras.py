"""Pickles of the first release name this module."""

from hitmiss._base.extras import MissingExtraError

__all__ = ["MissingExtraError"]
