"""Threads and the vector back end."""

import os

from hitmiss import _native
from hitmiss._base.checks import whole_number
from hitmiss._errors import InputError, warn

_MAX_THREADS = 1024


def set_num_threads(n: int) -> None:
    """Set how many threads each call may use.

    Parameters
    ----------
    n : int
        At least 1. Results do not depend on it.

    Examples
    --------
    >>> set_num_threads(get_num_threads())
    """
    _native.set_threads(whole_number("the number of threads", n, 1, _MAX_THREADS))


def get_num_threads() -> int:
    """Return how many threads each call may use.

    The default is HITMISS_NUM_THREADS, else OMP_NUM_THREADS, else the CPUs this process may use.

    >>> get_num_threads() >= 1
    True
    """
    return _native.get_threads()


def build_info() -> dict[str, str | int]:
    """Return the version, vector back end, thread count and build profile.

    >>> sorted(build_info())
    ['profile', 'simd', 'threads', 'version']
    """
    return {
        "version": _native.VERSION,
        "simd": _native.get_simd(),
        "threads": _native.get_threads(),
        "profile": _native.PROFILE,
    }


def _default_threads() -> int:
    for name in ("HITMISS_NUM_THREADS", "OMP_NUM_THREADS"):
        # OpenMP takes a list, with one number for each level of nesting.
        value = os.environ.get(name, "").partition(",")[0].strip()
        if value.isdecimal() and int(value) > 0:
            return int(value)
        if value and name.startswith("HITMISS"):
            warn(f"{name} is {value!r} and is ignored; set it to a whole number of at least 1")
    return _native.available_cpus()


def _apply_environment() -> None:
    set_num_threads(min(_default_threads(), _MAX_THREADS))
    if backend := os.environ.get("HITMISS_SIMD"):
        try:
            _native.set_simd(backend.lower())
        except InputError as error:
            warn(f"{error} on this CPU. Using {_native.get_simd()}")


_apply_environment()
