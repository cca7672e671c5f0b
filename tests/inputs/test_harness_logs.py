"""The sample files of lm-evaluation-harness give the figures that it prints."""

import json

import pytest

import hitmiss as hm

STRICT, FLEXIBLE = [1, 0, 0, 0], [1, 1, 0, 1]


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def samples(**filters):
    return [
        {"doc_id": doc, "doc": {"id": "x"}, "filter": name, "exact_match": float(value)}
        for name, values in filters.items()
        for doc, value in enumerate(values)
    ]


@pytest.fixture
def log(tmp_path):
    return write(tmp_path / "samples.jsonl", samples(strict=STRICT, flexible=FLEXIBLE))


@pytest.mark.parametrize(
    ("model", "mean", "error"),
    [("7b", 0.436965, 0.017364), ("13b", 0.416157, 0.017256), ("70b", 0.485924, 0.017497)],
)
def test_older_logs(data_dir, model, mean, error):
    values = hm.Values.from_files(
        data_dir / f"values/truthfulqa/{model}.jsonl.gz", value="bleu_acc"
    )
    assert (values.score("mean"), values.std_error()) == pytest.approx((mean, error), abs=5e-7)


def test_older_logs_pair_up(data_dir):
    paths = {name: data_dir / f"values/truthfulqa/{name}.jsonl.gz" for name in ("70b", "13b")}
    both = hm.Comparison.from_files(paths, value="bleu_acc")
    test = both.test("70b", "13b", "mean", method="mcnemar")
    assert test.p_value == pytest.approx(0.000388, abs=5e-7)


@pytest.mark.parametrize("model", ["gpt-4o", "solar", "exaone"])
def test_current_logs(data_dir, model):
    folder = data_dir / "values/harness" / model
    printed = json.loads(next(folder.glob("results_*")).read_text())["results"]["winogrande"]
    values = hm.Values.from_files(folder / "samples_*", value="exact_match")
    assert values.score("mean") == pytest.approx(printed["exact_match,get-answer"])
    assert values.std_error() == pytest.approx(printed["exact_match_stderr,get-answer"])
    interval = values.interval("mean")
    assert interval.high - interval.low > 0.25


def test_two_filters_are_refused(log):
    with pytest.raises(hm.InputError, match="'doc_id'.*groups=.*where=.*id=False"):
        hm.Values.from_files(log, value="exact_match")
    assert hm.Values.from_files(log, value="exact_match", id=False).n_rows == 8


@pytest.mark.parametrize(
    ("remedy", "mean", "error"),
    [
        ({"where": {"filter": "strict"}}, 0.25, 0.25),
        ({"groups": "doc_id"}, 0.5, (1 / 24) ** 0.5),
        ({"id": False}, 0.5, (1 / 28) ** 0.5),
        ({"id": "doc_id,filter"}, 0.5, (1 / 28) ** 0.5),
    ],
)
def test_each_remedy_ends_the_warning(log, remedy, mean, error):
    values = hm.Values.from_files(log, value="exact_match", **remedy)
    assert (values.score("mean"), values.std_error()) == pytest.approx((mean, error))


def test_repeats_are_found_across_shards_and_in_a_named_column(tmp_path):
    for name in "ab":
        write(tmp_path / f"{name}.jsonl", [{"key": "q", "score": 1}, {"key": name, "score": 0}])
    with pytest.raises(hm.InputError, match="'key'"):
        hm.Values.from_files(tmp_path, id="key")


def test_missing_ids_are_no_repeats(tmp_path):
    path = write(tmp_path / "a.jsonl", [{"id": id, "score": 1} for id in (1, None, None)])
    assert hm.Values.from_files(path).n_rows == 3


def test_logs_pair_by_doc_id_unasked(log, tmp_path):
    paths = {"a": log, "b": write(tmp_path / "b.jsonl", samples(strict=STRICT)[::-1])}
    with pytest.raises(hm.InputError, match="duplicate ids.*where="):
        hm.Comparison.from_files(paths, value="exact_match")
    both = hm.Comparison.from_files(paths, value="exact_match", where={"filter": "strict"})
    assert both.test("a", "b", "mean", method="mcnemar").p_value == 1


def test_a_doc_id_that_names_groups_may_repeat_in_a_pair(log):
    both = hm.Comparison.from_files({"a": log, "b": log}, value="exact_match", groups="doc_id")
    assert both.n_rows == 8


def test_groups_pool_neither_filters_nor_tasks(tmp_path):
    def log(task, **filters):
        rows = [row | {"doc_hash": f"{task}{row['doc_id']}"} for row in samples(**filters)]
        return write(tmp_path / f"{task}.jsonl", rows)

    def read(paths, groups="doc_id", **options):
        return hm.Values.from_files(paths, value="exact_match", groups=groups, **options)

    filtered, tasks = log("a", strict=STRICT, loose=FLEXIBLE), [log(t, none=STRICT) for t in "bc"]
    for paths, column in ((filtered, "filter"), (tasks, "doc_hash")):
        with pytest.raises(hm.InputError, match=f"differ in '{column}'"):
            read(paths)
    assert read(filtered, where={"filter": "loose"}).score("mean") == 0.75
    assert read(filtered, slices="filter").by_slice()["strict"].score("mean") == 0.25
    assert read(tasks, "doc_hash").report().to_dict()["n_groups"] == 8
    again = tmp_path / "again.jsonl"
    again.write_text(tasks[0].read_text())
    assert read([tasks[0], again]).report().to_dict()["n_groups"] == 4
