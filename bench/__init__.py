"""Benchmarks of hitmiss beside its peers. Run them with ``python -m bench``.

A topic is a file ``test_TOPIC.py``. Its tests add rows to the topic's table through the
``table`` fixture, a :class:`bench.harness.Table`.
"""

import os
from pathlib import Path

# Libraries read these once, when they are imported, and this module is imported first.
THREADS = int(os.environ.setdefault("HITMISS_NUM_THREADS", "2"))
for _name in ("POLARS_MAX_THREADS", "OMP_NUM_THREADS"):
    os.environ[_name] = str(THREADS)
# These would hold a peer's BLAS to the kernels of another CPU.
for _name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(_name, None)

#: The public data sets, which their licences keep out of the repository.
DATA = Path(os.environ.get("HITMISS_DATA") or Path(__file__).resolve().parents[2] / "shared/data")
