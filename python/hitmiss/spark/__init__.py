"""Count a Spark DataFrame where its rows are. Only the counts reach the driver."""

from hitmiss._base.naming import claim as _claim
from hitmiss.spark._count import count

__all__ = ["count"]

_claim(globals())
