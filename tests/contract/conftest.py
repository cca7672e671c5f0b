"""Runs each test of this folder for every task."""

import pytest

from cases import CASES, EXTRAS, Table


@pytest.fixture(params=CASES, ids=lambda case: case.task)
def case(request):
    return request.param


@pytest.fixture(params=["good", ["good", "poor"]], ids=["alone", "compared"])
def pred(request):
    """One system, or a comparison of two."""
    return request.param


@pytest.fixture(params=[(), *zip(EXTRAS), EXTRAS], ids=lambda names: "+".join(names) or "plain")
def rows(case, request):
    """Seeded rows with no extra column, with each, and with all."""
    return Table.seeded(case, extras=request.param)


@pytest.fixture
def plain(case):
    return Table.seeded(case)


@pytest.fixture
def full(case):
    return Table.seeded(case, extras=EXTRAS)
