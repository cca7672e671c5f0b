"""The fixtures that every topic uses."""

from collections.abc import Callable

import pytest

from bench.harness import Table


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--scale", type=float, default=1.0, help="multiply the benchmarks' sizes")


@pytest.fixture(scope="session")
def scaled(pytestconfig: pytest.Config) -> Callable[[int], int]:
    """Turns a workload's full size into the size for this run."""
    return lambda size: max(1, round(size * pytestconfig.getoption("scale")))


@pytest.fixture
def table(request: pytest.FixtureRequest) -> Table:
    return Table(request)
