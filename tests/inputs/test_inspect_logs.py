"""Inspect's logs, written by its mock model, give the figures that it prints."""

import json
import subprocess
import sys
import zipfile

import pytest

import hitmiss as hm
from places import TESTS

inspect_ai = pytest.importorskip("inspect_ai")

ZSTD = 93
NEW = ["CCC", "CCI", "CPI", "CCC", "III"]
OLD = ["CII", "ICI", "III", "CCC", "III"]


def run(folder, grade, epochs=1, name="quiz", **options):
    """The log of five questions, each of which is scored as `grade(id, epoch)`."""
    from inspect_ai.dataset import Sample
    from inspect_ai.scorer import Score, mean, scorer, stderr
    from inspect_ai.solver import solver

    metrics = [mean(), stderr()]

    @scorer(metrics={"*": metrics} if isinstance(grade(0, 1), dict) else metrics)
    def judge():
        async def score(state, target):
            return Score(value=grade(int(state.sample_id[1:]), state.epoch))

        return score

    @solver
    def silent():
        # Generating would count tokens, for which Inspect downloads a vocabulary.
        async def solve(state, generate):
            return state

        return solve

    questions = [
        Sample("?", id=f"q{i}", metadata={"topic": {"odd": i % 2}, "tags": ["a"]}) for i in range(5)
    ]
    task = inspect_ai.Task(questions, solver=silent(), scorer=judge(), epochs=epochs, name=name)
    return inspect_ai.eval(
        task, model="mockllm/model", log_dir=str(folder), display="none", **options
    )[0]


def graded(grades):
    return lambda question, epoch: grades[question][epoch - 1]


def assert_as_printed(values, log):
    printed = log.results.scores[0].metrics
    assert values.score("mean") == pytest.approx(printed["mean"].value)
    assert values.std_error() == pytest.approx(printed["stderr"].value)


@pytest.fixture(scope="module", autouse=True)
def own_data_folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("inspect")))
        yield


@pytest.fixture(scope="module")
def new(tmp_path_factory):
    return run(tmp_path_factory.mktemp("new"), graded(NEW), 3)


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    return run(tmp_path_factory.mktemp("old"), graded(OLD), 3)


def test_a_published_log(data_dir):
    values = hm.Values.from_files(data_dir / "values/inspect/popularity.eval")
    assert (values.score("mean"), values.std_error()) == pytest.approx((0.63, 0.048524), abs=5e-7)


def test_epochs_are_grouped_in_a_log_with_zstd_members(new):
    with zipfile.ZipFile(new.location) as archive:
        assert ZSTD in {member.compress_type for member in archive.infolist()}
    values = hm.Values.from_files(new.location)
    assert values.n_rows == 15
    assert_as_printed(values, new)


def test_pass_at_k(old):
    values = hm.Values.from_files(old.location)
    assert (values.score("pass@3"), values.score("pass^3")) == pytest.approx((0.6, 0.2))


def test_epoch_and_metadata_are_columns(old):
    values = hm.Values.from_files(old.location, where={"epoch": 1}, slices="metadata.topic.odd")
    means = {odd: part.score("mean") for odd, part in values.by_slice().items()}
    assert means == pytest.approx({0: 1 / 3, 1: 1 / 2})


def test_json(tmp_path):
    log = run(tmp_path, graded(NEW), log_format="json")
    assert_as_printed(hm.Values.from_files(log.location, input_format="inspect"), log)


def test_two_logs_pair_by_id_and_epoch(new, old):
    number = {"C": 1, "P": 0.5, "I": 0}
    arrays = {name: [number[g] for g in "".join(v)] for name, v in (("new", NEW), ("old", OLD))}
    expected = hm.Comparison(None, arrays, task="values", groups=[i // 3 for i in range(15)])
    both = hm.Comparison.from_files({"new": new.location, "old": old.location}, task="values")
    p_values = [each.test("new", "old", "mean").p_value for each in (both, expected)]
    assert p_values[0] == pytest.approx(p_values[1])


def test_the_command(new, old):
    arguments = ["compare", new.location, old.location, "--task", "values", "--format", "json"]
    done = subprocess.run([sys.executable, "-m", "hitmiss", *arguments], capture_output=True)
    assert done.returncode == 0, done.stderr
    assert b"id,epoch" in done.stderr
    assert json.loads(done.stdout)


def test_several_scores_need_a_choice_and_none_is_missing(tmp_path):
    log = run(tmp_path, lambda question, _: {"a": "C", "b": question or None})
    with pytest.raises(hm.InputError, match="'judge.a', 'judge.b'.*value="):
        hm.Values.from_files(log.location)
    values = hm.Values.from_files(log.location, value="judge.b", missing="drop")
    assert (values.score("mean"), values.n_skipped) == (2.5, 1)


def test_ids_of_different_tasks_are_not_pooled(new, tmp_path):
    other = run(tmp_path, graded(OLD), 2, name="other")
    with pytest.raises(hm.InputError, match="different tasks.*groups="):
        hm.Values.from_files([new.location, other.location])
    assert hm.Values.from_files([new.location, other.location], groups="id").n_rows == 25


def test_an_unfinished_log_is_refused(new, tmp_path):
    from inspect_ai.log import read_eval_log, write_eval_log

    log = read_eval_log(new.location)
    log.status = "cancelled"
    write_eval_log(log, str(tmp_path / "cut.eval"))
    with pytest.raises(hm.InputError, match="'cancelled'.*missing="):
        hm.Values.from_files(tmp_path / "cut.eval")
    assert hm.Values.from_files(tmp_path / "cut.eval", missing="drop").n_rows == 15


def test_grades_in_words_need_their_values():
    log = TESTS / "faults" / "inspect" / "words.eval"
    with pytest.raises(hm.InputError, match="label_map="):
        hm.Values.from_files(log)
    assert hm.Values.from_files(log, label_map={"PASS": 1, "FAIL": 0}).score("mean") == 0.75


def test_a_reducer_other_than_the_mean_is_refused():
    with pytest.raises(hm.InputError, match="max"):
        hm.Values.from_files(TESTS / "faults" / "inspect" / "max.eval")


def test_logs_of_two_tasks_are_not_compared(tmp_path):
    logs = {name: run(tmp_path / name, lambda *_: 1, name=name).location for name in "ab"}
    with pytest.raises(hm.InputError, match="task"):
        hm.Comparison.from_files(logs, task="values")


def test_a_damaged_log(tmp_path):
    (tmp_path / "bad.eval").write_bytes(b"PK\x03\x04 cut off")
    with pytest.raises(hm.InputError, match="bad.eval cannot be read as inspect"):
        hm.Values.from_files(tmp_path / "bad.eval")
