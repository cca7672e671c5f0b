"""Fixtures and settings that every test module shares."""

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "repeatable",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("repeatable")


@pytest.fixture(scope="session")
def data_dir():
    """The folder of public data sets, which their licences keep out of the repository."""
    beside_checkout = Path(__file__).resolve().parents[2] / "shared" / "data"
    folder = Path(os.environ.get("HITMISS_DATA") or beside_checkout)
    if not folder.is_dir():
        pytest.skip(f"no public data sets in {folder}; set HITMISS_DATA to their folder")
    return folder


@pytest.fixture
def in_tmp_path(tmp_path, monkeypatch):
    """Work in an empty folder, so that files have short names."""
    monkeypatch.chdir(tmp_path)
