"""The search for the slices in which one system fails."""

import itertools
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats

import hitmiss as hm
from hitmiss._cli import main
from searches import first, planted, predicted, table


def test_the_strongest_finding_is_that_of_a_brute_force_search():
    frame = planted()
    wrong, everything = frame.label != frame.pred, frame.label >= 0
    singles = [frame[name] == v for name in ["a", "b", "c", "label"] for v in set(frame[name])]
    candidates = [(own, [everything]) for own in singles]
    candidates += [(a & b, [a, b, everything]) for a, b in itertools.combinations(singles, 2)]
    p_values = [
        max(
            stats.hypergeom.sf(wrong[own].sum() - 1, p.sum(), wrong[p].sum(), own.sum())
            for p in parents
        )
        for own, parents in candidates
        if own.sum() >= 20
    ]
    conditions, finding = first(frame)
    assert conditions == [("a", "==", "x"), ("b", "==", "y")]
    assert hm.find_slices(frame).to_dict()["n_candidates"] == len(p_values)
    assert finding["p_adjusted"] == pytest.approx(min(p_values) * len(p_values), rel=1e-6, abs=0)
    assert first(frame.sample(frac=1, random_state=1)) == (conditions, finding)


def test_random_mistakes_seldom_give_a_finding():
    reports = []
    for seed in range(60):
        rng, frame = table(seed, 600)
        reports.append(str(hm.find_slices(frame.assign(pred=predicted(rng, frame, 0.05)))))
    assert sum("none is clearly worse" in report for report in reports) >= 57


def test_ranges_and_words():
    rng, frame = table(1)
    frame["age"] = rng.integers(18, 80, len(frame))
    frame["text"] = [
        " ".join(own) for own in rng.choice(["좋다", "Not", *"abcdefgh"], (len(frame), 2))
    ]
    by_age = frame.assign(pred=predicted(rng, frame, np.where(frame.age <= 33, 0.5, 0.1)))
    [(column, op, cut)], finding = first(by_age)
    assert (column, op, finding["n_rows"]) == ("age", "<=", (frame.age <= cut).sum())
    has = frame.text.str.contains("Not")
    conditions, finding = first(frame.assign(pred=predicted(rng, frame, np.where(has, 0.5, 0.1))))
    assert (conditions, finding["n_rows"]) == ([("text", "has", "not")], has.sum())


@pytest.mark.parametrize("task", ["probabilities", "values", "multilabel"])
def test_each_task_has_the_same_mistakes(task):
    frame = planted()
    changed = {
        "probabilities": frame.drop(columns="pred").assign(score=0.2 + 0.6 * frame.pred),
        "values": frame[["a", "b"]].assign(correct=(frame.pred == frame.label).astype(int)),
        "multilabel": frame.assign(
            **{c: [["k", "pq"[v]] for v in frame[c]] for c in ("label", "pred")}
        ),
    }
    assert first(changed[task], task=task)[1]["n_wrong"] == first(frame)[1]["n_wrong"]


def test_every_format_holds_the_finding_as_text(tmp_path):
    planted().replace({"a": {"x": "<i>"}}).to_csv(path := tmp_path / "rows.csv", index=False)
    report = hm.find_slices(path)
    assert "&lt;i&gt;" in report.to_html() and "<i>" not in report.to_html()
    assert "tabular" in report.to_latex() and "wrong in" in report.to_markdown()
    assert report.to_pandas()["conditions"][0] == "a = '<i>' and b = 'y'"
    assert str(pickle.loads(pickle.dumps(report))) == str(report)
    printed = CliRunner().invoke(main, ["slices", str(path), "--format", "json"]).stdout
    assert json.loads(printed)["findings"] == report.to_dict()["findings"]


@pytest.mark.parametrize(
    "options", [{"sample_weight": "label"}, {"depth": 3}, {"columns": "absent"}, {"text": "absent"}]
)
def test_what_it_cannot_do_is_refused(options):
    with pytest.raises(hm.InputError):
        hm.find_slices(planted(), **options)


def rows_of(frame, conditions):
    def meets(column, op, value):
        own = frame.text.str.len() if column == "length(text)" else frame[column]
        if op == "has":
            return own.str.split().map(lambda words: value in words)
        return own.isna() if value is None else {"==": own.eq, "<=": own.le, ">": own.gt}[op](value)

    return np.logical_and.reduce([meets(**own) for own in conditions])


def mixed(seed, size):
    """Each kind of condition has a weak slice, and so do some pairs."""
    rng, frame = table(seed, size)
    frame["site"] = np.char.add("s", rng.integers(60, size=size).astype(str))
    frame["price"] = np.where(rng.random(size) < 0.1, np.nan, rng.lognormal(8, 1, size))
    frame["stars"], frame["same"] = rng.integers(12, size=size), "k"
    frame["serial"] = [f"n{row}" for row in range(size)]
    words = rng.integers(40, size=(size, 3))
    frame["text"] = [" ".join(f"w{own}" for own in row) for row in words]
    weak = [
        frame.site == frame.site.value_counts().index[-1],
        frame.price.isna() & (frame.a == "x"),
        (frame.price > 9000) & (frame.stars <= 2),
        (words == 7).any(axis=1) & (frame.label == 1),
    ]
    rates = np.where(np.logical_or.reduce(weak), 0.7, 0.1)
    return frame.assign(pred=predicted(rng, frame, rates))


def test_every_count_is_that_of_pandas_and_no_finding_repeats_another():
    frame = mixed(3, 9000)
    report, wrong = hm.find_slices(frame).to_dict(), frame.label != frame.pred
    found = [rows_of(frame, own["conditions"]) for own in report["findings"]]
    for finding, rows in zip(report["findings"], found, strict=True):
        assert (finding["n_rows"], finding["n_wrong"]) == (rows.sum(), wrong[rows].sum())
    assert all((a & b).sum() < 0.6 * (a | b).sum() for a, b in itertools.combinations(found, 2))
    kinds = {tuple((c["column"], c["op"]) for c in own["conditions"]) for own in report["findings"]}
    assert kinds >= {
        (("site", "=="),),
        (("a", "=="), ("price", "==")),
        (("price", ">"), ("stars", "<=")),
        (("label", "=="), ("text", "has")),
    }
    assert "values of 'serial'" in report["notes"][1]


def test_order_shards_joins_threads_and_back_ends_change_nothing(tmp_path):
    frame = mixed(4, 150_000)
    frame["pred"] ^= np.random.default_rng(0).random(len(frame)) < 0.2
    wanted = hm.find_slices(frame).to_dict()["findings"]
    shuffled = frame.sample(frac=1, random_state=0).rename_axis("id").reset_index()
    for part in range(3):
        shuffled[part::3].to_csv(tmp_path / f"part{part}.csv", index=False)
    shuffled.drop(columns="pred").to_parquet(truth := tmp_path / "truth.parquet")
    shuffled[["id", "pred"]][::-1].to_csv(pred := tmp_path / "pred.csv", index=False)
    assert hm.find_slices(pred, true_file=truth).to_dict()["findings"] == wanted
    build = hm.build_info()
    try:
        for threads, simd in enumerate(hm._native.simd_backends(), 1):
            hm.set_num_threads(threads), hm._native.set_simd(simd)
            assert hm.find_slices(tmp_path / "part*.csv").to_dict()["findings"] == wanted
    finally:
        hm.set_num_threads(build["threads"]), hm._native.set_simd(build["simd"])


@pytest.mark.parametrize("task", ["labels", "probabilities", "values", "multilabel", "spans"])
def test_skipped_rows_count_nowhere(task):
    frame = planted()
    wrong, lost = frame.label != frame.pred, (frame.index % 3 == 0) & (frame.a == "w")
    tags = {c: [["O", "B-" + "pq"[v]] for v in frame[c]] for c in ("label", "pred")}
    name, values = {
        "labels": ("pred", {}),
        "probabilities": ("score", {"score": 0.2 + 0.6 * frame.pred}),
        "values": ("value", {"value": 1.0 - wrong}),
    }.get(task, ("pred", tags))
    frame = frame.assign(**values).drop(columns=["pred"] * (name != "pred"))
    frame[name] = frame[name].where(~lost, None)
    found, kept = (
        hm.find_slices(own, task=task, missing="drop", columns=["a", "b"]).to_dict()
        for own in (frame, frame[~lost])
    )
    assert (found["n_rows"], found["n_wrong"]) == ((~lost).sum(), wrong[~lost].sum())
    assert found["findings"] == kept["findings"] != []


@pytest.mark.parametrize("lower_is_better", [False, True])
def test_of_other_values_the_worst_fifth_are_mistakes(lower_is_better):
    rng, frame = table(5, 20_000)
    loss = rng.gamma(2, 10, len(frame)) + 15 * (frame.c == "w")
    frame["value"] = loss if lower_is_better else -loss
    report = hm.find_slices(frame, task="values", lower_is_better=lower_is_better).to_dict()
    assert report["n_wrong"] == pytest.approx(4000, abs=20)
    assert report["findings"][0]["conditions"] == [{"column": "c", "op": "==", "value": "w"}]


def test_groups_keep_a_weak_kind_and_drop_one_unlucky_group():
    rng = np.random.default_rng(6)
    doc = rng.integers(300, size=12_000)
    frame = pd.DataFrame({"doc": doc, "kind": doc % 3, "label": rng.integers(0, 2, len(doc))})
    frame["author"] = np.where(doc == 1, "one", "many")
    rates = np.where(doc == 1, 0.95, rng.beta(2, 12, 300)[doc] + 0.2 * (frame.kind == 0))
    frame["pred"] = predicted(rng, frame, rates)
    by_rows, by_groups = (
        str(hm.find_slices(frame, columns=["kind", "author"], groups=own)) for own in (None, "doc")
    )
    assert "author = 'one'" in by_rows and "author = 'one'" not in by_groups
    assert "- kind = 0:" in by_groups


def test_nothing_found_says_what_would_have_been():
    rng, frame = table(7, 4000)
    frame["pred"] = predicted(rng, frame, 0.1)
    report = hm.find_slices(frame).to_dict()
    size, wrong = report["detectable"].values()
    tails = stats.hypergeom.sf([wrong - 1, wrong - 2], 4000, report["n_wrong"], size)
    assert not report["findings"] and tails[0] <= 0.05 / report["n_candidates"] < tails[1]


def test_the_true_class_is_the_mapped_one():
    rng, frame = table(8)
    frame["pred"] = predicted(rng, frame, np.where(frame.label == 1, 0.4, 0.1))
    assert first(frame, label_map={0: "ham", 1: "spam"})[0] == [("label", "==", "spam")]


def test_examples_are_wrong_rows_of_the_finding_with_only_the_kept_columns(tmp_path):
    (frame := planted()).to_csv(path := tmp_path / "rows.csv", index=False)
    flags = ["slices", str(path), "--examples", "5", "--keep", "b", "--format", "json"]
    report = json.loads(CliRunner().invoke(main, flags).stdout)
    example, finding = report["examples"][0], report["findings"][0]
    assert (example["n_rows"], len(example["rows"])) == (finding["n_wrong"], 5)
    assert list(example["rows"][0]) == ["row", "label", "pred", "b"]
    assert all(frame.a[row["row"] - 1] == "x" for row in example["rows"])
    assert hm.find_slices(path).plot().get_yticklabels()[0].get_text() == "a = 'x' and b = 'y'"


def test_a_table_too_short_for_any_slice_says_so_and_the_remedy_works():
    frame = pd.DataFrame({"label": 1, "pred": [0] * 8 + [1] * 8, "site": ["a"] * 8 + ["b"] * 8})
    text = str(hm.find_slices(frame))
    assert "No slice could be tried" in text and "lower min_rows=" in text
    assert "none is clearly worse" not in text and "plain numbers" not in text
    assert first(frame, min_rows=5)[0] == [("site", "==", "a")]


def test_too_many_candidates_are_refused():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(30, size=(600, 600))).rename(columns="c{}".format)
    with pytest.raises(hm.InputError, match="200 million"):
        hm.find_slices(frame.assign(label=0, pred=0))


def test_a_report_refuses_measurements_as_slices_and_small_slices_come_last():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=400)
    with pytest.raises(hm.InputError, match="find_slices"):
        hm.ConfusionMatrix(truth, truth, slices=rng.random(400)).report()
    names = np.where(np.arange(400) < 3, "tiny", "large")
    text = str(hm.ConfusionMatrix(truth, truth ^ (names == "tiny"), slices=names).report())
    assert text.index("large") < text.index("tiny")


@pytest.mark.parametrize("form", ["frame", "csv"])
@pytest.mark.parametrize(
    "values", [["007", "7", "12"], ["3.10", "3.1", "4"], [2**60 + 1, 2**60 + 2, 2**60 + 3]]
)
def test_codes_stay_as_they_are_spelled(values, form, tmp_path):
    rng, frame = table(10)
    frame["code"] = rng.choice(values, len(frame))
    frame["pred"] = predicted(rng, frame, np.where(frame.code == values[0], 0.45, 0.05))
    frame.to_csv(path := tmp_path / "rows.csv", index=False)
    assert first(path if form == "csv" else frame)[0] == [("code", "==", values[0])]


@pytest.mark.parametrize("sign", [1, -1])
def test_the_rows_beside_a_dominant_number_are_a_slice(sign):
    rng, frame = table(11)
    level = np.where(rng.random(len(frame)) < 0.93, 100, rng.uniform(1, 98, len(frame)))
    frame = frame.assign(level=sign * level, pred=frame.label ^ (level < 100))
    finding = first(frame)[1]
    assert finding["n_rows"] == finding["n_wrong"] == (level < 100).sum()


def test_an_open_bound_and_the_cut_are_told():
    frame = table(12)[1].assign(value=np.arange(3000.0))
    report = hm.find_slices(frame, task="values", bounds=(0, None)).to_dict()
    assert report["n_wrong"] == 600 and "A mistake is a value under 600." in report["notes"]


@pytest.mark.filterwarnings("error")
def test_a_frame_may_have_numbers_for_names():
    frame = pd.DataFrame({"label": np.arange(400) % 2, 0: np.arange(400) // 100})
    frame["pred"] = frame.label ^ (frame[0] == 2)
    with pytest.raises(hm.InputError, match="such as '0'"):
        hm.find_slices(frame, columns=[0])
    found = hm.find_slices(frame, columns=["0"]).to_dict()["findings"][0]
    assert found["conditions"] == [{"column": "0", "op": "==", "value": 2}]


def test_every_token_of_a_sentence_is_searched():
    rng = np.random.default_rng(13)
    name = rng.choice(["Jordan", "Lisbon", "Madrid"], 600)
    found = np.where(rng.random(600) < np.where(name == "Jordan", 0.6, 0.05), "O", "B-LOC")
    sides = {"token": ("In", name), "label": ("O", "B-LOC"), "pred": ("O", found)}
    rows = {
        k: np.column_stack(np.broadcast_arrays(*own, name)[:2]).ravel() for k, own in sides.items()
    }
    frame = pd.DataFrame(rows | {"sent": np.arange(1200) // 2})
    assert first(frame, task="spans", sentence="sent")[0] == [("token", "has", "jordan")]


def test_a_thousands_separator_is_not_taken_for_a_decimal_comma():
    rng, frame = table(14)
    price = rng.integers(1, 1200, len(frame))
    frame["pred"] = predicted(rng, frame, np.where(price >= 1000, 0.6, 0.05))
    report = hm.find_slices(frame.assign(price=[f"{own:,}" for own in price])).to_dict()
    assert not report["findings"] and "values of 'price' are no plain numbers" in report["notes"][1]


@pytest.mark.parametrize("task", ["multilabel", "spans"])
def test_the_first_item_of_a_list_that_is_scored_is_no_column(task, tmp_path):
    frame = planted()
    frame = frame.assign(**{c: [["B-" + "pq"[v]] for v in frame[c]] for c in ("label", "pred")})
    frame.to_json(path := tmp_path / "rows.jsonl", orient="records", lines=True)
    assert hm.find_slices(path, task=task).to_dict()["columns"] == ["a", "b", "c"]


def test_measurements_in_a_file_are_no_slices_either(tmp_path):
    planted().assign(age=np.arange(3000) / 7 + 0.01).to_csv(path := tmp_path / "rows.csv")
    with pytest.raises(hm.InputError, match="find_slices"):
        hm.ConfusionMatrix.from_files(path, slices="age").report()


def test_an_object_is_searched_by_its_values(tmp_path):
    frame = planted()
    frame = frame[["label", "pred"]].assign(doc=frame[["a", "b"]].to_dict("records"))
    frame.to_json(path := tmp_path / "rows.jsonl", orient="records", lines=True)
    assert first(path)[0] == [("doc.a", "==", "x"), ("doc.b", "==", "y")]


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_column_that_is_only_named_like_an_item_is_searched(suffix, tmp_path):
    frame = planted().rename(columns={"c": "pred.0"})
    getattr(frame, f"to_{suffix}")(path := tmp_path / f"rows.{suffix}", index=False)
    assert "pred.0" in hm.find_slices(path, pred="pred").to_dict()["columns"]
