"""Runs the benchmarks, prints a table for each topic, and saves the results as JSON."""

import argparse
import contextlib
import sys
from collections import defaultdict
from pathlib import Path

import pytest
from cpuinfo import get_cpu_info

import hitmiss
from bench import markdown, results
from bench.results import Measured, Results
from bench.rows import Figure, Race

TOPICS = {
    path.stem.removeprefix("test_"): path
    for path in sorted(Path(__file__).parent.glob("test_*.py"))
}


class Collector:
    """A pytest plugin that keeps the rows of the benchmarks that passed."""

    def __init__(self, setting: str) -> None:
        self.setting = setting
        self.known: dict[str, list[str]] = defaultdict(list)
        self.measured: Results = defaultdict(dict)

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self.known[item.path.stem.removeprefix("test_")].append(item.name)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" and report.passed:
            topic = Path(report.fspath).stem.removeprefix("test_")
            rows = [row for _, row in report.user_properties if isinstance(row, Race | Figure)]
            self.measured[topic][report.nodeid.partition("::")[2]] = Measured(self.setting, rows)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=f"any of: {', '.join(TOPICS)}")
    parser.add_argument("-k", default="", metavar="EXPR", help="select benchmarks, as pytest does")
    parser.add_argument(
        "--scale", type=float, default=1.0, help="multiply the sizes; 0.01 makes a smoke run"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.topics) - set(TOPICS):
        parser.error(f"no topic named {min(unknown)}; choose from {', '.join(TOPICS)}")
    if not arguments.scale > 0:
        parser.error("--scale must be above 0")

    files = [str(TOPICS[topic]) for topic in arguments.topics or TOPICS]
    options = ["-q", "--benchmark-quiet", "-k", arguments.k, f"--scale={arguments.scale}"]
    build = hitmiss.build_info()
    collector = Collector(
        f"{get_cpu_info().get('brand_raw', 'Unknown CPU')}; back end {build['simd']}; "
        f"threads: {build['threads']}; {build['profile']} build."
    )
    # Only the tables go to standard output, so that it can be redirected into a page.
    with contextlib.redirect_stdout(sys.stderr):
        status = pytest.main([*files, *options, "--capture=sys"], plugins=[collector])
    for topic, tests in collector.measured.items():
        print(markdown.section(topic, tests.values()))
    if arguments.scale == 1:
        results.update(build["simd"], collector.measured, collector.known)
    else:
        print(f"Sizes are {arguments.scale:g} times those named, so the results are not saved.")
    return status


if __name__ == "__main__":
    sys.exit(main())
