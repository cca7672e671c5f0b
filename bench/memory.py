"""This process's peak resident memory on Linux, in megabytes.

``getrusage`` will not do: its peak cannot be reset, and starts at the parent's.
"""

from pathlib import Path


def peak() -> float:
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def restart_peak() -> float:
    """Lowers the peak to the memory now in use, and returns that."""
    Path("/proc/self/clear_refs").write_text("5")
    return peak()
