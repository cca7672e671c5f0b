"""Fixtures and settings that every test module shares."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from hitmiss import _native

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


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    """A local Spark session."""
    from pyspark.sql import SparkSession

    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        stop = pytest.fail if os.environ.get("HITMISS_REQUIRE_SPARK") else pytest.skip
        stop("Spark needs Java 17 or newer, and there is no java on the PATH")
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        with SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as session:
            yield session


@pytest.fixture(scope="module")
def client():
    """A local Dask cluster of two worker processes."""
    from distributed import Client, LocalCluster

    # The scheduler serves health checks over HTTP even without a dashboard.
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    quiet = {"scheduler_kwargs": {"dashboard": False}, "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **local, **quiet) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture(params=_native.simd_backends())
def backend(request):
    """Runs a test on each vector back end."""
    before = _native.get_simd()
    _native.set_simd(request.param)
    yield request.param
    _native.set_simd(before)
