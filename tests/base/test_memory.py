"""Large tallies and models in a process whose address space is limited."""

import json
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pytest

import hitmiss as hm
from hitmiss.text import NaiveBayes
from processes import linux_only, run

pytestmark = [linux_only, pytest.mark.usefixtures("in_tmp_path")]

PRELUDE = """
import json, resource
import numpy as np, hitmiss as hm
from hitmiss._cli import main

def spare(megabytes):
    with open("/proc/self/statm") as sizes:
        used = int(sizes.read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + megabytes * 2**20, resource.RLIM_INFINITY))
"""


def limited(script):
    return run(PRELUDE + script, HITMISS_NUM_THREADS="2")


def command(line, megabytes):
    script = f"{PRELUDE}\nhm.set_num_threads(2); spare({megabytes}); main({line.split()!r})"
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)


@pytest.mark.parametrize(
    "options",
    [
        "y_true=ids % 5000, y_pred=ids // 5000",
        "y_true=ids % 2, y_pred=ids % 3, groups=ids * 1001, sample_weight=ids",
        "y_true=ids % 2, y_pred=ids % 3, groups=ids.astype('S8')",
        "y_true=ids % 2, y_pred=ids % 3, groups=list(map(str, range(len(ids))))",
    ],
    ids=["cells", "numbers", "texts", "objects"],
)
def test_a_tally_that_outgrows_memory_is_a_memory_error(options):
    script = f"""
ids = np.arange(3_000_000)
options, outcomes = dict({options}), []
for megabytes in (20, 60, 100, 150, 220, 300, 3000):
    cm = hm.ConfusionMatrix()
    spare(megabytes)
    try:
        outcomes.append(cm.update(**options).n_rows)
    except MemoryError:
        outcomes.append(None)
print(json.dumps(outcomes))
"""
    outcomes = limited(script)
    assert (outcomes[0], outcomes[-1]) == (None, 3_000_000)
    assert set(outcomes) == {None, 3_000_000}


@pytest.mark.parametrize(
    "line",
    ["count true.csv --true label --pred label --groups id", "count pred.csv --true-file true.csv"],
)
def test_the_command_exits_with_2_when_memory_runs_out(line):
    ids = np.arange(4_000_000)
    pa.csv.write_csv(pa.table({"id": ids, "label": ids % 2}), "true.csv")
    pa.csv.write_csv(pa.table({"id": ids[::-1], "pred": ids % 2}), "pred.csv")
    done = command(f"{line} -o tally.hm", 120)
    assert (done.returncode, "error: there is no memory" in done.stderr) == (2, True), done.stderr


def test_slices_share_their_declared_classes():
    script = """
rows = np.arange(20_000)
pred = np.where(rows % 7, rows % 10_000, np.nan)
options = dict(slices=rows % 1000, labels=range(10_000), missing="wrong")
cm = hm.ConfusionMatrix(rows % 10_000, pred, **options)
spare(100)
parts = cm.by_slice()
print(json.dumps([sum(p.score("accuracy") for p in parts.values()), len(parts[0].labels)]))
"""
    assert limited(script) == [pytest.approx(1000 * 6 / 7, abs=0.1), 10_001]


def test_predicting_many_classes_takes_little_memory():
    words = [f"w{i}" for i in range(10_000)]
    NaiveBayes().fit(words, range(10_000)).save("model.hm")
    with open("docs.txt", "w") as docs:
        docs.write("\n".join(words))
    done = command("predict model.hm docs.txt", 250)
    assert done.returncode == 0, done.stderr
    rows = np.array([json.loads(f"[{row}]") for row in done.stdout.splitlines()[1:]])
    assert rows[:, 0].tolist() == list(range(10_000))
    assert rows[:, 1] == pytest.approx(2 / 10_001)
    script = """
model = hm.load("model.hm")
spare(250)
print(model.predict([f"w{i}" for i in range(10_000)]).sum())
"""
    assert limited(script) == sum(range(10_000))


@pytest.mark.filterwarnings("ignore:.*are no ids")
def test_the_update_that_passes_the_limit_on_labels_is_refused():
    labels = np.arange(16_000_001, dtype=np.int32)
    with pytest.raises(hm.InputError, match="more than 16000000"):
        hm.ConfusionMatrix(labels, labels)
    cm = hm.ConfusionMatrix(labels[1:], labels[1:])
    with pytest.raises(hm.InputError, match="more than 16000000"):
        cm.update([0], [0])
    assert (cm._state.n_rows, cm._state.least_labels) == (16_000_000, 16_000_000)
