"""Turns paths into shards, and reads the formats that come through Python."""

from hitmiss._inputs.sources.options import FORMATS, column, conditions, read_options
from hitmiss._inputs.sources.paths import check_applied, filled_shards, find_shards
from hitmiss._inputs.sources.progress import progress_bar
from hitmiss._inputs.sources.shard import Shard

__all__ = [
    "FORMATS",
    "Shard",
    "check_applied",
    "column",
    "conditions",
    "filled_shards",
    "find_shards",
    "progress_bar",
    "read_options",
]
