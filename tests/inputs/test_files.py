"""Counting CSV and TSV files."""

import csv
import os
import threading
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

import hitmiss as hm

CLEAN = "label,pred\ncat,cat\ndog,cat\ndog,dog\n"
CELLS = {("cat", "cat"): 1, ("dog", "cat"): 1, ("dog", "dog"): 1}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    """Count a file with the given content."""
    path = tmp_path_factory.mktemp("files") / "rows.csv"

    def count(content, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return hm.ConfusionMatrix.from_files(path, **options)

    return count


@pytest.fixture(params=[1, 3])
def threads(request):
    before = hm.get_num_threads()
    hm.set_num_threads(request.param)
    yield
    hm.set_num_threads(before)


@pytest.mark.parametrize(
    ("system", "f1"),
    [("Talos", 0.576362), ("Athene mlp hardvoting", 0.601855), ("UCL / Riedel", 0.562766)],
)
def test_published_scores_of_the_fake_news_challenge(data_dir, system, f1):
    path = data_dir / "predictions" / "fnc1" / "fnc_summary.csv"
    cm = hm.ConfusionMatrix.from_files(path, true="Stance", pred=system)
    assert cm.n_rows == 25_413
    assert cm.score("f1_macro") == pytest.approx(f1, abs=5e-7)


def test_real_text_with_stray_quotes_loses_no_row(data_dir, read):
    rows = (data_dir / "text" / "sms-spam" / "SMSSpamCollection").read_bytes()
    assert read(b"label\ttext\n" + rows, true=0, pred=0).n_rows == 5574


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\r\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("label,pred", "Label,PRED"),
        CLEAN.replace("cat", '"cat"').replace("label", '"label"'),
        CLEAN.replace(",cat", ', "cat" '),
        CLEAN.rstrip(),
        "\n,\n" + CLEAN.replace("\n", "\n\n , \n"),
        CLEAN.replace("dog,dog", "label,pred\ndog,dog"),
        CLEAN.replace("dog,dog", '\ufeff"label","pred"\r\ndog,dog'),
    ],
)
def test_ways_of_saving_give_the_clean_result(read, content):
    assert read(content).cells() == CELLS


@given(
    rows=st.lists(
        st.tuples(*[st.text('ab ,;\t"\r\né', max_size=6).map("<{}>".format)] * 3), min_size=1
    ),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    delimiter=st.sampled_from(",;\t"),
)
def test_what_the_csv_module_writes_is_read_back(tmp_path_factory, rows, quoting, delimiter):
    if delimiter == "\t":
        # With both tabs and line breaks, a quoted field can look like rows with stray quotes.
        rows = [
            [f.replace("\t", " ") if set("".join(row)) & set("\r\n") else f for f in row]
            for row in rows
        ]
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, quoting=quoting, delimiter=delimiter)
        writer.writerows([("label", "text", "pred"), *rows])
    cells = Counter((t, p) for t, _, p in rows)
    assert hm.ConfusionMatrix.from_files(path, labels=sorted(set(sum(cells, ())))).cells() == cells


@pytest.mark.usefixtures("threads")
def test_quoted_line_breaks_across_many_chunks(read):
    pairs = np.random.default_rng(0).integers(0, 5, (60_000, 2)).tolist()
    content = "label,text,pred\n" + "".join(f'{t},"x\n9,""y"",9\n",{p}\n' for t, p in pairs)
    assert read(content).cells() == Counter(map(tuple, pairs))
    with pytest.raises(hm.InputError, match=r"rows\.csv, line 180002, column 'pred': .*missing="):
        read(content + "1,x,\n1,x\n" + content)


def test_stray_quotes_in_a_tsv_lose_no_row(read):
    texts = ['"open', '5" nail', '"so" true', 'a "b" c', '"', "plain", '"never closed']
    content = "text\tlabel\tpred\n" + "".join(f"{text}\ta\tb\n" for text in texts)
    assert read(content).cells() == {("a", "b"): len(texts)}


def test_quotes_that_could_join_whole_rows_of_a_tsv_are_reported(read):
    with pytest.raises(hm.InputError, match="line 2: a pair of quotes"):
        read(text := 'text\tlabel\tpred\n"one\ta\ta\ntwo"\tb\tb\n')
    assert read(text, input_format="tsv").n_rows == 2


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_read(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    writer = threading.Thread(target=pipe.write_text, args=[CLEAN * 30_000], daemon=True)
    writer.start()
    assert hm.ConfusionMatrix.from_files(pipe).cells() == dict.fromkeys(CELLS, 30_000)
    writer.join()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "cat\ncat,cat\n", "line 5: the row has 1 field but the header has 2"),
        (CLEAN + "cat,cat,cat\n", "line 5: the row has 3 fields"),
        (CLEAN + "cat\ncat,cat,cat\n", "line 5: the row has 1 field"),
        (CLEAN + 'cat,"cat\ndog,dog\n', "line 5: a quote .* never closed"),
        (CLEAN + 'cat,"cat\ndog,"dog"\n', "line 5: a quote .* never closed"),
        ('"label,pred\n', "line 1: a quote"),
        (CLEAN + ",cat\n", "line 5, column 'label': the true label is missing"),
        (CLEAN.encode() + b"caf\xe9,cat\n", "line 5, column 'label': .* not UTF-8"),
        ("", "is empty"),
        ("\n \n", "is empty"),
        ("label,pred\n", "no rows"),
    ],
)
def test_a_damaged_file_is_refused_with_its_place(read, content, message):
    with pytest.raises(hm.InputError, match=rf"rows\.csv.*{message}"):
        read(content)


def test_a_path_that_is_no_file_is_refused(tmp_path):
    for path in (tmp_path / "absent.csv", tmp_path):
        with pytest.raises((hm.InputError, OSError), match=path.name):
            hm.ConfusionMatrix.from_files(path)
    with pytest.raises(hm.InputError, match="path"):
        hm.ConfusionMatrix.from_files(3)


@pytest.mark.parametrize(
    ("rows", "accuracy"),
    [
        ("NA,NA\nNone,EU", 0.5),
        ("01,1\n1,1", 0.5),
        ("1,1.0\nTrue,TRUE", 1),
        ("café,cafe\u0301", 1),
        ("Spam,spam", 0),
        ("1,1.5\n1.5,1.5", 0.5),
    ],
)
def test_labels_are_text_as_written(read, rows, accuracy):
    assert read("label,pred\n" + rows, unknown="wrong").score("accuracy") == accuracy


def test_options_match_the_cells(read):
    cm = read("label,pred\n-100,1\n1,1\n0,\n", ignore_true=-100, missing="wrong")
    assert (cm.n_rows, cm.n_skipped, cm.score("accuracy")) == (2, 1, 0.5)


def test_shards_add_up_to_the_joined_file(read):
    first, second = "label,pred\n0,1\n1,1\n", "label,pred\nunsure,1\n0,0\n"
    assert read(first) + read(second) == read(first + second)


@pytest.mark.parametrize(
    ("header", "options", "true", "pred"),
    [
        ("id,y_true,y_pred", {}, "y_true", "y_pred"),
        ("Prediction,text,Gold Label", {}, "Gold Label", "Prediction"),
        ("pred_score,predicted_topic,true_topic", {}, "true_topic", "predicted_topic"),
        (",label,bert", {}, "label", "bert"),
        ("a,b,doc_id", {"pred": "A"}, "b", "a"),
        ("a,b,c", {"true": 0, "pred": -1, "header": True}, "a", "c"),
        ("a,0,c", {"true": "0", "pred": "2", "header": True}, "0", "c"),
        ("a,A,c", {"true": "A", "pred": "A"}, "A", "A"),
    ],
)
def test_columns_are_chosen(read, header, options, true, pred):
    cm = read(header + "\nx,y,z\n", **options)
    cell = dict(zip(header.split(","), "xyz", strict=True))
    assert cm._reading.columns == {"true": true, "pred": pred}
    assert cm.cells() == {(cell[true], cell[pred]): 1}


@pytest.mark.parametrize(
    ("header", "options", "message"),
    [
        ("a,b,c", {"header": True}, "true=. The columns are 'a', 'b', 'c'"),
        ("label,b,c", {}, "pred=. The columns are 'label', 'b', 'c'"),
        ("label,gold,pred", {}, "'label', 'gold' could hold the truth; choose one with true="),
        ("label,pred,c", {"groups": "d"}, "no column 'd'; give groups= one of 'label', 'pred'"),
        ("a,a,pred", {"true": "a"}, "several columns named 'a'.* 0, 1"),
        ("a,b,c", {"true": 3}, "position from 0 to 2"),
        ("a,b,c", {"true": -4}, "position from 0 to 2"),
        ("a,b,c", {"true": 10**30}, "no column"),
        ("a,b,c", {"pred": ["a", "b"]}, "pred= must be"),
        ("a,b,c", {"sample_weight": True}, "sample_weight= must be"),
    ],
)
def test_an_unclear_choice_lists_the_columns(read, header, options, message):
    with pytest.raises(hm.InputError, match=message):
        read(header + "\nx,y,z\n", **options)


def test_a_header_that_looks_like_data_is_reported(read):
    with pytest.raises(hm.InputError, match="first row was read as the header"):
        read("gold,target\ntarget,gold\n", true=0, pred=1)


def test_weights_groups_and_slices_come_from_columns(read):
    t, p, w, group, part = np.random.default_rng(1).integers(1, 5, (5, 500))
    rows = zip(t, p, w / 4, group, part, strict=True)
    content = "label,pred,w,doc,part\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)
    cm = read(content, sample_weight="w", groups="doc", slices="part")
    expected = metrics.f1_score(t, p, sample_weight=w, average="macro")
    assert cm.score("f1_macro") == pytest.approx(expected)
    assert {value: one.n_rows for value, one in cm.by_slice().items()} == Counter(part.tolist())
    with pytest.raises(hm.InputError, match="line 502, column 'w': 'heavy' is not a number"):
        read(content + "1,1,heavy,1,1\n", sample_weight="w")


def test_a_threshold_turns_scores_into_labels(read):
    content = "label,pred\n0,0.2\n1,0.5\n1,0.49\n"
    assert read(content, threshold=0.5).cells() == {(0, 0): 1, (1, 1): 1, (1, 0): 1}
    named = "label,pred\nspam,0.9\nham,0.1\n"
    assert read(named, threshold=0.5, labels=["ham", "spam"]).score("accuracy") == 1
    with pytest.raises(hm.InputError, match="labels="):
        read(named, threshold=0.5)


@pytest.mark.parametrize("rows", [2, 2000])
@pytest.mark.parametrize("unknown", ["auto", "wrong"])
def test_scores_are_not_taken_for_labels(read, rows, unknown):
    content = "label,pred\n" + "".join(f"{i % 2},0.{i}1\n" for i in range(rows))
    with pytest.raises(hm.InputError, match="threshold="):
        read(content, unknown=unknown)


def test_an_invented_fraction_can_be_a_miss(read):
    assert read("label,pred\n1,1\n2,2\n3,3\n3,2.5\n", unknown="wrong").score("accuracy") == 0.75
