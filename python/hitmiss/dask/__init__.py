"""Count and fit on a Dask cluster. Each partition is tallied where it is, and the tallies add."""

from hitmiss._base.naming import claim as _claim
from hitmiss.dask._arrays import count
from hitmiss.dask._models import fit
from hitmiss.dask._shards import count_files

__all__ = ["count", "count_files", "fit"]

_claim(globals())
