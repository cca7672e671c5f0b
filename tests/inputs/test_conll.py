"""CoNLL files, and other tables of sentences, give the right entity scores or a remedy."""

import gzip

import pytest

import hitmiss as hm
from commands import as_json, run
from tables import put, refusal, report, table

pytestmark = pytest.mark.usefixtures("in_tmp_path")

TOKENS = [["Gold", "#", '"'], [",", "New", "York"], ["Bo"]]
TRUTH = [["B-PER", "O", "O"], ["O", "B-LOC", "I-LOC"], ["B-PER"]]
PRED = [["B-PER", "O", "B-ORG"], ["O", "B-LOC", "O"], ["B-PER"]]
# Two of the four predicted entities are among the three true ones.
F1 = pytest.approx(4 / 7)
SPANS = ["--task", "spans"]
WNUT = {
    "uh_ritual": 0.418632,
    "spinningbytes": 0.407777,
    "sjtu_adapt": 0.404208,
    "arcada": 0.399786,
    "flytxt": 0.383546,
    "mic-cis": 0.370558,
    "drexel_cci": 0.263014,
}


def conll(*columns, gap=" "):
    sentences = (zip(*sentence, strict=True) for sentence in zip(*columns, strict=True))
    return "".join("".join(gap.join(line) + "\n" for line in lines) + "\n" for lines in sentences)


BOTH, GOLD, TAGGED = conll(TOKENS, TRUTH, PRED), conll(TOKENS, TRUTH), conll(TOKENS, PRED)


def f1(*arguments):
    return report(*arguments, *SPANS, "--strict")["scores"]["f1_micro"]["estimate"]


def standings(*arguments):
    content = as_json("compare", *arguments, *SPANS, "--n-resamples", 200)
    return {each["name"]: each["scores"]["f1_micro"]["estimate"] for each in content["systems"]}


def refused(*arguments):
    return refusal("report", *arguments, *SPANS)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("run", BOTH),
        ("run.tsv", BOTH.replace(" ", "\t")),
        ("run.txt", "\ufeff" + BOTH.replace("\n", "\r\n")),
        ("run.test.annotated", "\n\n" + BOTH.replace("\n\n", "\n \t\n\n\n").rstrip()),
        ("run.gz", gzip.compress(BOTH.encode(), mtime=0)),
        ("run.utf16", BOTH.encode("utf-16")),
        ("run.documents", "-DOCSTART- -X- O O\n\n" + BOTH.replace("Bo", "-DOCSTART-\nBo")),
        ("run.spaced", BOTH.replace("York", "York City Hall")),
        ("run.latin1", BOTH.replace("Bo", "Bø").encode("latin-1")),
        ("run.tags", conll(TRUTH, PRED)),
        ("run.wide", conll(TOKENS, TOKENS, PRED, TRUTH, PRED, gap="  ")),
    ],
    ids=lambda value: value if str(value).startswith("run") else "",
)
def test_one_file_holds_both_sides(name, content):
    assert f1(put(name, content)) == F1
    assert report(name, *SPANS)["n_rows"] == 3


def test_columns_are_named_by_position():
    put("run", conll(TOKENS, PRED, TOKENS, TRUTH))
    assert f1("run", "--true", -1, "--pred", 1) == F1
    assert "give --pred" in refused("run", "--true", -1)
    put("run", conll(TOKENS, TRUTH, PRED, TRUTH))
    assert f1("run", "--pred", -2) == F1
    assert standings("run", "--pred", 2, "--pred", 3) == {"2": F1, "3": 1}


@pytest.mark.parametrize("tagged", [TAGGED, BOTH, conll(PRED), conll(TRUTH, PRED)])
def test_with_a_true_file_the_last_columns_are_paired(tagged):
    assert f1(put("run", tagged), "--true-file", put("gold", GOLD)) == F1


def test_a_file_with_one_column_of_tags_needs_a_true_file():
    assert "give --true-file" in refused(put("run", TAGGED))
    assert "--true-file" in refusal("compare", "run", put("other", GOLD), *SPANS)


def test_systems_are_named_after_their_files_and_must_agree_on_the_truth():
    files = put("a.conll", BOTH), put("b.conll", conll(TOKENS, TRUTH, TRUTH))
    assert standings(*files) == {"a": F1, "b": 1}
    put("b.conll", conll(TOKENS, [*TRUTH[:2], ["O"]], TRUTH))
    assert "b.conll, line 9, column '1': the truth is" in refusal("compare", *files, *SPANS)
    assert standings(*files, "--true-file", put("gold", GOLD)) == {"a": F1, "b": 1}


def test_tokens_that_differ_get_one_warning():
    # Enough sentences that the files are read in several steps.
    put("gold", GOLD * 100_000)
    put("run", TAGGED * 90_000 + TAGGED.replace("New", "new").replace("Bo", "bo") * 10_000)
    with pytest.warns(hm.HitmissWarning) as caught:
        assert hm.Spans.from_files("run", true_file="gold").score("f1_micro") == F1
    (warning,) = caught
    assert "run, line 900006: the token is 'new' here but 'New' in gold" in str(warning.message)
    assert "20,000 tokens" in str(warning.message)
    assert f1("run", "--true-file", "gold", "--no-id") == F1


@pytest.mark.parametrize(
    ("last", "parts"),
    [
        (TAGGED.replace("York O\n", ""), ["run, line 5005"]),
        (TAGGED.replace("York O", "York"), ["run, line 5007: the line has 1 field"]),
        (TAGGED.replace("York O", "York O O"), ["run, line 5007: the line has 3 fields"]),
        (
            TAGGED.replace("\n\n,", "\n,"),
            ["run has 1,502 sentences but gold has 1,503", "run, line 5001 and gold, line 5001"],
        ),
        (TAGGED.replace("Bo B-PER", ""), ["run has 1,502", "partner is at gold, line 5009"]),
        (TAGGED + "x O", ["run has 1,504", "partner is at run, line 5011"]),
        ("# sent_id = 1\n" + TAGGED, ["run, line 5001: the line is a comment"]),
    ],
    ids=range(7),
)
def test_damage_is_refused_with_its_line(last, parts):
    put("run", TAGGED * 500 + last + "\n" * 3)
    message = refused("run", "--true-file", put("gold", GOLD * 501))
    assert all(part in message for part in parts), message


def test_an_empty_file_is_refused_and_an_empty_shard_left_out():
    assert "has no tokens" in refused(put("parts/0", "-DOCSTART- O O\n\n"))
    put("parts/1", BOTH)
    assert report("parts", *SPANS)["n_rows"] == 3


@pytest.mark.parametrize("flag", [["--groups", "-DOCSTART-"], ["--groups=-DOCSTART-"]])
def test_documents_are_groups_and_differ_between_shards(flag):
    for shard in "ab":
        put(f"gold/{shard}", ("-DOCSTART- O\n\n" + GOLD) * 20)
        put(f"run/{shard}", ("-DOCSTART- O\n\n" + TAGGED) * 20)
    content = as_json("report", "run", "--true-file", "gold", *SPANS, *flag, "--strict")
    assert (content["n_rows"], content["n_groups"]) == (120, 40)


def test_documents_are_resampled_as_the_same_groups_in_arrays():
    preds = [PRED if document % 3 else TRUTH for document in range(9)]
    put("run", "".join("-DOCSTART- O O\n" + conll(TOKENS, TRUTH, pred) for pred in preds))
    groups = [document for document in range(9) for _ in TRUTH]
    given = hm.Spans(TRUTH * 9, [tags for pred in preds for tags in pred], groups=groups)
    read = hm.Spans.from_files("run", groups="-DOCSTART-")
    found, expected = read.interval("f1_micro"), given.interval("f1_micro")
    assert (found.low, found.high) == pytest.approx((expected.low, expected.high))


def test_documents_come_from_any_file_that_has_them():
    given = [put("run", TAGGED * 40), "--true-file", put("gold", GOLD * 40), "--groups=-DOCSTART-"]
    assert "gold has no -DOCSTART- line" in refused(*given)
    put("run", ("-DOCSTART-\n" + TAGGED) * 40)
    assert report(*given, *SPANS)["n_groups"] == 40


@pytest.mark.parametrize("kind", ["jsonl", "json", "parquet", "csv", "tsv"])
@pytest.mark.parametrize("names", [("ner_tags", "pred_tags"), ("labels", "predictions")])
def test_other_tables_have_usual_names(kind, names):
    def write(name, header, *columns):
        return table(f"{name}.{kind}", header, zip(*columns, strict=True))

    assert f1(write("both", ["tokens", *names], TOKENS, TRUTH, PRED)) == F1
    gold = write("gold", ["tokens", names[0]], TOKENS, TRUTH)
    tagged = write("run", ["tokens", names[1]], TOKENS, PRED)
    assert f1(tagged, "--true-file", gold) == F1
    assert f1(put("run", TAGGED), "--true-file", gold) == F1
    assert f1(tagged, "--true-file", put("gold", GOLD)) == F1
    alike = write("alike", ["tokens", names[0]], TOKENS, PRED)
    assert "choose one with --pred" in refused(alike, "--true-file", gold)
    assert f1(alike, "--true-file", gold, "--pred", names[0]) == F1


def test_a_list_of_one_item_in_json_is_no_second_column():
    entity = {"start": 0, "end": 2, "label": "PER"}
    table("gold.jsonl", ["entities"], [[[entity]], [[]]])
    table("run.jsonl", ["entities"], [[[entity]], [[entity]]])
    assert f1("run.jsonl", "--true-file", "gold.jsonl") == pytest.approx(2 / 3)
    table("sets.jsonl", ["labels", "pred_labels"], [[["a"], ["a"]], [["a", "b"], ["b"]]])
    scores = report("sets.jsonl", "--task", "multilabel")["scores"]
    assert scores["f1_micro"]["estimate"] == pytest.approx(0.8)


def test_tokens_under_a_header_are_not_taken_for_sentences_in_silence():
    put("run.tsv", "token\tgold\tpred\n" + BOTH.replace(" ", "\t").replace('"', "x"))
    assert "--input-format conll" in run("report", "run.tsv", *SPANS).stderr
    assert f1("run.tsv", "--input-format", "conll", "--skip-rows", 1) == F1
    assert "--skip-rows" in refused("run.tsv", "--input-format", "conll", "--header")


def test_other_tasks_point_to_spans_and_still_score_tokens():
    put("run", conll(TOKENS, TRUTH, PRED, gap="\t").replace('"', "x"))
    assert "--task spans" in refusal("report", "run")
    assert "--task spans" in refusal("report", "run", "--input-format", "conll")
    content = report("run", "--true", -2, "--pred", -1, "--no-header")
    assert content["scores"]["accuracy"]["estimate"] == pytest.approx(5 / 7)


def test_wnut_submissions_give_their_published_scores(data_dir):
    folder = data_dir / "spans" / "wnut17"
    files = sorted((folder / "submissions").iterdir())
    truth = ["--true-file", folder / "emerging.test.annotated"]
    assert standings(*files, *truth) == pytest.approx(WNUT, abs=5e-7)
    for file in files:
        content = report(file, *truth, *SPANS)
        assert content["scores"]["f1_micro"]["estimate"] == pytest.approx(WNUT[file.stem], abs=5e-7)
        assert content["n_rows"] == 1287
        warned = run("report", file, *truth, *SPANS, "--no-intervals").stderr
        assert warned.count("differ in 1,283 tokens") == (file.stem == "mic-cis")
