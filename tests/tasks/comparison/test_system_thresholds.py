"""A comparison whose systems each have their own threshold."""

import pickle

import pytest

import hitmiss as hm
from commands import as_json, run

TRUTH = [0, 0, 1, 1]
SCORES = {"b": [0.1, 0.6, 0.7, 0.9], "a": [0.05, 0.3, 0.1, 0.2], "c": [0.5, 0.5, 0.5, 0.4]}
AT = {"a": 0.1, "b": 0.7, "c": 0.5}
LABELS = {"b": [0, 0, 1, 1], "a": [0, 1, 1, 1], "c": [1, 1, 1, 0]}
EXPECTED = hm.Comparison(TRUTH, LABELS)
FLAGS = [f"--threshold={name}={at}" for name, at in AT.items()]


def write(path, **columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    return path


@pytest.fixture
def table(tmp_path):
    return write(tmp_path / "all.csv", label=TRUTH, **SCORES)


@pytest.fixture
def files(tmp_path):
    return {n: write(tmp_path / f"{n}.csv", label=TRUTH, pred=own) for n, own in SCORES.items()}


@pytest.mark.parametrize("names", ["ba", "bac"])
def test_thresholds_last_through_saving_and_updates_in_any_order(names, tmp_path):
    scores, labels, at = ({n: each[n] for n in names} for each in (SCORES, LABELS, AT))
    blank = pickle.loads(pickle.dumps(hm.Comparison(threshold=at)))
    blank.update(TRUTH, scores).save(tmp_path / "saved.hm")
    loaded, once = hm.load(tmp_path / "saved.hm"), hm.Comparison(TRUTH, labels)
    assert loaded == once
    assert loaded.update(TRUTH, dict(reversed(scores.items()))) == once + once


def test_one_system_keeps_its_own_threshold():
    alone = hm.Comparison(TRUTH, SCORES, threshold=AT)["a"]
    assert alone.update([1], [0.15]) == hm.ConfusionMatrix([*TRUTH, 1], [*LABELS["a"], 1])


def test_files(table, files):
    assert hm.Comparison.from_files(table, pred=list(SCORES), threshold=AT) == EXPECTED
    assert hm.Comparison.from_files(files, threshold=AT) == EXPECTED


@pytest.mark.parametrize("flags", [[], ["--unpaired"]])
def test_the_command(files, flags):
    systems = as_json("compare", *files.values(), *FLAGS, *flags)["systems"]
    found = {each["name"]: each["scores"]["accuracy"]["estimate"] for each in systems}
    assert found == {"a": 0.75, "b": 1.0, "c": 0.25}
    for wrong, words in [
        (FLAGS[:2], "give one for each of"),
        ([*FLAGS, "--threshold=0.5"], "not both"),
        ([*FLAGS, "--threshold=a=0.5"], "more than once for 'a'"),
        (["--threshold=a=high"], "not a valid float"),
    ]:
        result = run("compare", *files.values(), *wrong, *flags)
        assert result.exit_code == 2
        assert words in result.stderr


def test_several_numbers_without_names_are_refused(files):
    result = run("report", files["b"], "--threshold=0.1", "--threshold=0.7")
    assert (result.exit_code, "give it once" in result.stderr) == (2, True)


def test_dask(table):
    da = pytest.importorskip("dask.array")
    from hitmiss.dask import count, count_files

    scores = {name: da.from_array(own, chunks=3) for name, own in SCORES.items()}
    assert count(da.from_array(TRUTH, chunks=2), scores, threshold=AT) == EXPECTED
    assert count_files(table, pred=list(SCORES), threshold=AT) == EXPECTED


def test_spark(spark):
    from hitmiss.spark import count

    frame = spark.createDataFrame(list(zip(TRUTH, *SCORES.values(), strict=True)), ["y", *SCORES])
    assert count(frame, true="y", pred=list(SCORES), threshold=AT) == EXPECTED
    with pytest.raises(hm.InputError, match="no comparison"):
        count(frame, true="y", pred="a", threshold=AT)


@pytest.mark.parametrize(
    ("threshold", "words"),
    [
        ({"a": 0.1, "b": 0.7}, "has none for .c."),
        (AT | {"d": 0.5}, "names .d., which is no system"),
        (AT | {"a": float("nan")}, "for 'a' is NaN"),
        (AT | {"a": "high"}, "for 'a'"),
        ({}, "each system's name"),
        ({0: 0.5}, "each system's name"),
    ],
)
def test_bad_thresholds_are_refused(threshold, words, table):
    with pytest.raises(hm.InputError, match=words):
        hm.Comparison(TRUTH, SCORES, threshold=threshold)
    with pytest.raises(hm.InputError, match=words):
        hm.Comparison.from_files(table, pred=list(SCORES), threshold=threshold)


def test_thresholds_cannot_be_added_to_other_systems():
    with pytest.raises(hm.InputError, match="no system"):
        hm.Comparison(threshold={"x": 0.5}) + EXPECTED


def test_a_matrix_takes_only_one_number(table):
    with pytest.raises(hm.InputError, match="give one number"):
        hm.ConfusionMatrix(threshold=AT)
    with pytest.raises(hm.InputError, match="give one number"):
        hm.ConfusionMatrix.from_files(table, pred="a", threshold=AT)
