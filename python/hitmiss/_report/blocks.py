"""Pickles of the first release name this module."""

from hitmiss._render.blocks import Bullets, Entry, Heading, PValue, Score, Sentence, Share, Table

__all__ = ["Bullets", "Entry", "Heading", "PValue", "Score", "Sentence", "Share", "Table"]
