"""Runs the benchmarks and prints a Markdown table for each topic."""

import argparse
import contextlib
import sys
from collections import defaultdict
from pathlib import Path

import pytest

from bench import markdown
from bench.rows import Figure, Race

TOPICS = {
    path.stem.removeprefix("test_"): path
    for path in sorted(Path(__file__).parent.glob("test_*.py"))
}


class Collector:
    """A pytest plugin that keeps the rows of the benchmarks that passed."""

    def __init__(self) -> None:
        self.rows: dict[str, list[Race | Figure]] = defaultdict(list)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" and report.passed:
            topic = Path(report.fspath).stem.removeprefix("test_")
            self.rows[topic] += [
                r for _, r in report.user_properties if isinstance(r, Race | Figure)
            ]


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
    collector = Collector()
    # Only the tables go to standard output, so that it can be redirected into a page.
    with contextlib.redirect_stdout(sys.stderr):
        status = pytest.main([*files, *options, "--capture=sys"], plugins=[collector])
    for topic, rows in collector.rows.items():
        print(markdown.section(topic, rows, arguments.scale))
    return status


if __name__ == "__main__":
    sys.exit(main())
