"""Where the files that tests read are kept."""

from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
ROOT = TESTS.parent
DIGITS = ROOT / "examples" / "digits.csv"
