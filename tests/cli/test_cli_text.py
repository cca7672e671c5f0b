"""`hitmiss train` and `hitmiss predict`."""

import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB

import hitmiss as hm
from commands import run
from hitmiss._cli import main
from hitmiss.text import LogisticClassifier, NaiveBayes, Tokenizer, UnigramModel

pytestmark = pytest.mark.usefixtures("in_tmp_path")

DOCS = ["win cash now, friend", "lunch at noon today", "cash prize for you", "see you at lunch"]
LABELS = ["spam", "ham", "spam", "ham"]
BAYES = ["--model", "naive-bayes"]


def lines(pattern):
    return "".join(pattern.format(d=d, y=y) + "\n" for d, y in zip(DOCS, LABELS, strict=True))


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name


def trained(*arguments):
    result = run("train", *arguments, "-o", "m.hm")
    assert result.exit_code == 0, result.stderr
    return hm.load("m.hm")


def predicted(*arguments):
    result = run("predict", "m.hm", *arguments)
    assert result.exit_code == 0, result.stderr
    return list(csv.DictReader(io.StringIO(result.stdout)))


def refusal(*arguments):
    result = run(*arguments)
    assert result.exit_code == 2
    return result.stderr


@pytest.fixture
def table():
    return write("t.csv", "text,label\n" + lines('"{d}",{y}'))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.csv", "category,Sentence\n" + lines('{y},"{d}"')),
        ("t.tsv", "id\tlabel\twording\n" + lines("7\t{y}\t{d}")),
        ("headerless", lines("{y}\t{d}")),
        ("reversed", lines("{d}\t{y}")),
        ("bars.txt", lines("{y} ||| {d}")),
        ("fast.txt", lines("__label__{y} {d}")),
        ("t.jsonl", lines('{{"review": "{d}", "kind": "{y}"}}')),
    ],
)
def test_columns_are_found_and_scores_are_those_of_scikit_learn(name, text):
    trained(write(name, text), *BAYES, "--split", "sklearn")
    counts = CountVectorizer().fit_transform(DOCS)
    expected = MultinomialNB().fit(counts, LABELS).predict_proba(counts).max(axis=1)
    rows = predicted(name)
    assert [row["label"] for row in rows] == [row["prediction"] for row in rows] == LABELS
    assert [float(row["probability"]) for row in rows] == pytest.approx(expected)


def test_documents_arrive_as_written():
    docs = ["TRUE", "1.0", "007", ""]
    write("t.csv", "text,label\n" + "".join(f"{doc},a\n" for doc in docs))
    write("t.jsonl", "".join(json.dumps({"text": doc}) + "\n" for doc in docs))
    pq.write_table(pa.table({"text": docs}), "t.parquet")
    for name in ("t.csv", "t.jsonl", "t.parquet"):
        model = trained(name, "--model", "unigram", "--split", "whitespace", "--no-lowercase")
        assert set(model.vocabulary_) == set(docs[:3])
        assert len(predicted(name)) == 4


@pytest.mark.parametrize(
    "docs",
    [
        ["", "# Well, well", '"Quoted"', "", "one, two", "Yes, content", "", ""],
        ["a, b", "c, d", "e, f"],
        ["the text is", "a b c"],
    ],
)
def test_plain_lines(docs):
    write("t.txt", "\n".join(docs) + "\n")
    trained("t.txt", "--model", "unigram", "--split", "whitespace")
    model = UnigramModel(tokenizer=Tokenizer(split="whitespace")).fit(docs)
    assert [float(r["log_prob"]) for r in predicted("t.txt")] == pytest.approx(model.log_prob(docs))
    assert f"perplexity: {model.perplexity(docs):.4f}" in run("predict", "m.hm", "t.txt").stderr
    assert "tokens, 0.00% unknown" in run("predict", "m.hm", "t.txt").stderr


def test_subwords_and_the_unknown_rate():
    docs = ["walking talking", "looking walked"]
    write("t.txt", "\n".join(docs) + "\n")
    write("new.txt", "cooking walked\nwalking walked\n")
    trained("t.txt", "--model", "unigram", "--unk-model", "subwords")
    model = UnigramModel(unk_model="subwords").fit(docs)
    found = model.perplexity(["cooking walked", "walking walked"])
    assert f"{found:.4f} over 4 tokens, 25.00% unknown" in run("predict", "m.hm", "new.txt").stderr


@pytest.mark.parametrize(
    ("last", "classes"), [("1.0", [1, 2, 10]), ("other", ["1", "10", "2", "other"])]
)
def test_the_type_of_labels_is_settled_by_the_last_batch(last, classes):
    write("t.csv", "text,label\n" + "b,2\nc,10\na,1\n" * 12_000 + f"d,{last}\n")
    model = trained("t.csv", *BAYES)
    assert model.classes_.tolist() == classes
    assert list(map(str, model.predict(["a", "b", "c"]))) == ["1", "2", "10"]


def test_shards_keep_their_order(table):
    trained(table)
    for shard in range(12):
        write(f"part-{shard}.csv", f"id,text\n{shard},cash\n")
    assert [row["id"] for row in predicted("part-*.csv")] == list(map(str, range(12)))


def test_flags_set_the_keywords(table):
    model = trained(table, "--C", 2, "--char-ngrams", "none", "--class-weight", "spam=3")
    assert (model.C, model.class_weight) == (2, {"spam": 3})
    assert model.tokenizer == Tokenizer(ngrams=(1, 2))
    assert trained(table, *BAYES, "--class-prior", "0.9,0.1").class_prior == [0.9, 0.1]
    usage = run("train", "--help").stdout
    for owner in (model, NaiveBayes(), UnigramModel(), Tokenizer()):
        for name in set(owner.get_params(deep=False)) - {"tokenizer"}:
            assert f"--{name.replace('_', '-')} " in usage


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("text,label\na,x\nb,y\n", ["--alpha", 1], "--alpha does not apply to --model logistic"),
        ("text,label\na,x\nb,y\n", ["--ngrams", "x"], "no range of sizes"),
        ("text,label\na,x\nb,y\n", ["--class-weight", "z=2"], "--class-weight names 'z'"),
        ("text,label\na,x\nb,\n", [], "line 3, column 'label': the label is missing"),
        ("text,label\na,x\nb,x\n", BAYES, "every label is 'x'"),
        ("text,label\n,x\n,y\n", BAYES, "no tokens"),
        ("text,label\n", [], "no documents"),
        ("text,p,q\na,x,x\n", [], "name it with --label. The columns are 'text', 'p', 'q'"),
        ('{"text": "a", "y": 1}\n{"text": null, "y": 0}\n', [], "t, line 2, column 'text'"),
    ],
)
def test_a_refusal_leaves_the_old_model(text, flags, message):
    write("m.hm", "old")
    assert message in refusal("train", write("t", text), "-o", "m.hm", *flags)
    assert Path("m.hm").read_text() == "old"


def test_a_failed_prediction_leaves_the_old_file(table):
    trained(table)
    write("out.csv", "old")
    write("bad.jsonl", '{"text": "a"}\n{"text": null}\n')
    assert "line 2" in refusal("predict", "m.hm", "bad.jsonl", "-o", "out.csv")
    assert Path("out.csv").read_text() == "old"
    assert "is also read" in refusal("predict", "m.hm", table, "-o", "m.hm")


def test_formulas_stay_text_and_read_back():
    labels = ["=1+1", "+x", "@x", "-x", "-1", 'a,"b"']
    records = [{"text": f"word{i}", "label": y, "note": y} for i, y in enumerate(labels)]
    trained(write("t.json", json.dumps(records)), *BAYES)
    rows = predicted("t.json", "--keep", "note")
    assert list(rows[0]) == ["label", "note", "prediction", "probability"]
    for name in ("label", "note", "prediction"):
        assert [row[name] for row in rows] == [" =1+1", " +x", " @x", " -x", "-1", 'a,"b"']
    run("predict", "m.hm", "t.json", "-o", "out.csv")
    cm = hm.ConfusionMatrix.from_files("out.csv")
    assert (set(cm.labels), cm.score("accuracy")) == (set(labels), 1)


def test_standard_input_and_a_closed_pipe(table):
    trained(table, *BAYES)
    command = [sys.executable, "-m", "hitmiss", "predict", "m.hm", "-"]
    with (
        open(write("many.txt", "cash, now\n" * 100_000)) as many,
        subprocess.Popen(command, stdin=many, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as p,
    ):
        assert p.stdout.readline() == b"prediction,probability\n"
        p.stdout.close()
        assert len(p.stderr.readlines()) == 1
        assert p.wait() == 0


def test_the_sms_file_gives_every_row(data_dir):
    path = data_dir / "text" / "sms-spam" / "SMSSpamCollection"
    trained(path, *BAYES)
    labels = [line.split(b"\t")[0].decode() for line in path.read_bytes().splitlines()]
    assert [row["label"] for row in predicted(path)] == labels
    assert len(labels) == 5574


@pytest.mark.parametrize(
    ("kind", "model"), [("naive-bayes", NaiveBayes), ("logistic", LogisticClassifier)]
)
def test_train_weighs_documents_as_fit_does(kind, model):
    weights = [3, 0.5, 0, 2]
    rows = (f'"{d}",{y},{w}\n' for d, y, w in zip(DOCS, LABELS, weights, strict=True))
    path = write("w.csv", "text,label,w\n" + "".join(rows))
    found = trained(path, "--model", kind, "--sample-weight", "w").predict_proba(DOCS)
    assert found == pytest.approx(model().fit(DOCS, LABELS, weights).predict_proba(DOCS))
    assert found != pytest.approx(model().fit(DOCS, LABELS).predict_proba(DOCS))


@pytest.mark.parametrize(
    ("second", "flags", "message"),
    [
        ("-1", ["w"], "document 2 has the weight '-1'; --sample-weight must"),
        ("", ["w"], "document 2 has the weight ''"),
        ("nan", ["w"], "document 2 has the weight 'nan'"),
        ("0", ["w", *BAYES], "every document has a weight of 0"),
        ("1", ["size"], "--sample-weight"),
        ("1", ["w", "--model", "unigram"], "--sample-weight does not apply"),
    ],
)
def test_train_refuses_bad_weights(second, flags, message):
    path = write("w.csv", f"text,label,w\nwin cash,spam,0\nsee you,ham,{second}\n")
    assert message in refusal("train", path, "-o", "m.hm", "--sample-weight", *flags)


@pytest.mark.parametrize(
    "command", ["report m.hm", "count m.hm -o t.hm", "compare a=m.hm b=t.csv --unpaired"]
)
def test_a_model_is_no_tally(table, command):
    trained(table, *BAYES)
    assert "'m.hm' is a trained model" in refusal(*command.split())
    assert not Path("t.hm").exists()


def test_predictions_with_their_texts_can_be_searched(tmp_path):
    rows = "".join(f"{word} {n}\t{word}\n" for n in range(40) for word in ("hate", "none"))
    (path := tmp_path / "rows.tsv").write_text("comments\thate\n" + rows)
    model, out = str(tmp_path / "model.hm"), str(tmp_path / "out.csv")
    CliRunner().invoke(main, ["train", str(path), "-o", model])
    for kept in ("comments", "*"):
        CliRunner().invoke(main, ["predict", model, str(path), "--keep", kept, "-o", out])
        assert hm.find_slices(out).to_dict()["columns"] == ["comments", "label"]
    assert hm.find_slices(out, true_file=path, true="hate").to_dict()["n_rows"] == 80


def test_train_reads_the_records_that_are_named(tmp_path):
    rows = [{"text": word, "label": word} for word in "abab"]
    (path := tmp_path / "rows.json").write_text(json.dumps({"other": rows[:1], "train": rows}))
    flags = ["train", str(path), "--records", "train", "-o", str(tmp_path / "model.hm")]
    assert "4 documents" in CliRunner().invoke(main, flags).output
