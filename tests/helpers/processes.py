"""Runs scripts in processes of their own, which may crash, hang or be killed."""

import json
import os
import subprocess
import sys
import textwrap

import pytest

SETTINGS = ("HITMISS_NUM_THREADS", "OMP_NUM_THREADS", "HITMISS_SIMD")
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX processes and files")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and devices")


def run(script, **settings):
    """What a script prints as JSON, in a new process that has only the given settings."""
    inherited = {name: value for name, value in os.environ.items() if name not in SETTINGS}
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(script)],
        env=inherited | settings,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
