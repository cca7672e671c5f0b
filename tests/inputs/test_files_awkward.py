"""Files as other tools write them: each gives the right score, or a remedy that leads to it."""

import shlex

import pytest

from places import TESTS
from tables import put, refusal, report

FILES = TESTS / "awkward"


def arguments(command, monkeypatch):
    folder, *rest = shlex.split(command)
    monkeypatch.chdir(FILES / folder)
    return rest


def accuracy(*given):
    content = report(*given)
    return round(content["scores"]["accuracy"]["estimate"], 4), content["n_rows"]


@pytest.mark.parametrize(
    ("command", "score", "rows"),
    [
        ("header-rows both.csv --header --true 0 --pred 1", 0.5833, 12),
        ("header-rows pred.csv --true-file true.csv --header", 0.6667, 12),
        ("header-rows wpred.csv --true-file wtrue.csv --true spam --pred spam --header", 0.3333, 6),
        ("unfamiliar-header sub.csv --true-file key.csv", 0.8333, 12),
        ("unfamiliar-header sub.csv --true-file key.csv --header", 0.8333, 12),
        ("unfamiliar-header named.csv", 0.8333, 12),
        ("unfamiliar-header r_pred.csv --true-file r_true.csv", 0.6667, 12),
        ("numbered-header pred_ix.csv --true-file true_ix.csv", 0.6667, 12),
        ("numbered-header pred_ix.csv --true-file true_ix.csv --header", 0.6667, 12),
        ("numbered-header pred_ix.csv --true-file gold.txt", 0.6667, 12),
        ("numbered-header pred.csv --true-file true.csv --header", 0.6667, 12),
        ("confidence ft_prob.txt --true-file ft_test.txt", 0.6667, 12),
        ("plus-sign pred.txt --true-file gold.txt", 0.8333, 12),
        ("plus-sign pred.txt --true-file test.svm --true 0", 0.8333, 12),
        ("row-names t.tsv", 0.6667, 12),
        ("row-names t.txt", 0.6667, 12),
    ],
)
def test_the_score_is_right_and_nothing_is_in_doubt(command, score, rows, monkeypatch):
    assert accuracy(*arguments(command, monkeypatch), "--strict") == (score, rows)


def test_a_kaggle_submission_is_paired_by_its_id(tmp_path, monkeypatch):
    header, *rows = (FILES / "unfamiliar-header" / "sub.csv").read_text().splitlines()
    shuffled = put(tmp_path / "sub.csv", "\n".join([header, *rows[::-1]]))
    content = report(*arguments(f"unfamiliar-header {shuffled} --true-file key.csv", monkeypatch))
    assert content["scores"]["f1_macro"]["estimate"] == pytest.approx(0.8286, abs=5e-5)


@pytest.mark.parametrize(
    ("command", "remedy", "score"),
    [
        ("numbered-header probs.csv --true-file gold.txt", "--header", 0.6667),
        ("numbered-header pred.csv --true-file gold.txt", "--header", 0.6667),
        ("confidence pipe.jsonl --true-file gold.txt", "--pred label", 0.8333),
        ("backslash comma.csv", "--escape '\\'", 0.75),
        ("backslash swallow.csv", "--escape '\\'", 0.5),
        ("class-columns probs.csv --true-file gold.txt", "--pred '*'", 0.6667),
        ("class-columns probs.csv --true-file true.csv", "--true '*' and --pred '*'", 0.6667),
    ],
)
def test_the_remedy_leads_to_the_right_score(command, remedy, score, monkeypatch):
    given = arguments(command, monkeypatch)
    assert f"give {remedy}" in refusal("report", *given)
    assert accuracy(*given, *shlex.split(remedy.replace(" and ", " ")), "--strict")[0] == score


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("printed weka.txt", "a printout in columns"),
        ("printed t.csv", "'tensor(0)' is '0' as Python prints it"),
        ("printed b.csv", "'[0]' is '0' as Python prints it"),
        ("printed pred.txt --true-file true.txt", "all on one line"),
        ("printed pred_repr.txt --true-file true_repr.txt", "one printed list"),
    ],
)
def test_a_printout_is_refused_with_its_cause(command, cause, monkeypatch):
    assert cause in refusal("report", *arguments(command, monkeypatch))


@pytest.mark.usefixtures("in_tmp_path")
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("```csv\nlabel,pred\na,b\n```\n", "line 1: the table is inside a code fence"),
        ("Here it is:\n\n```\nlabel,pred\na,b\n```\n", "line 3: the table is inside a code fence"),
        ("| label | pred |\n|---|---|\n| a | b |\n", "line 2: the table is drawn with lines"),
        ("+-----+----+\n|label|pred|\n+-----+----+\n|a|b|\n", "line 1: the table is drawn"),
        ("[0 1 2 0 1\n 2 1 0]\n", "one printed list"),
        ("array([0, 1, 2])\n", "one printed list"),
        ("label,pred\ncat,b'cat'\ndog,b'cat'\n", "as Python prints it"),
        ("label,pred\n1,\"tensor(1, device='cuda:0')\"\n", "as Python prints it"),
        ('label,pred\n1,"[np.float64(0.1), np.float64(0.9)]"\n', "as numpy or torch prints it"),
        ("label,pred\na,b\nb,b\npred,label\nb,a\n", "line 4: the row holds the header's names"),
        ("label,pred\na,b\nb,b\ny_pred,y_true\nb,a\n", "as if unlike files were joined"),
        ("label,score\ncat,0.9\ndog,0.8\n", "holds fractions"),
        ('label,pred\n"[0.0, 1.0, 1.0]","[0.0, 1.0, 0.0]"\n', "names no single class"),
    ],
)
def test_other_text_that_is_no_plain_table(content, cause):
    assert cause in refusal("report", put("rows.csv", content))


@pytest.mark.usefixtures("in_tmp_path")
def test_a_reordered_header_is_found_far_into_a_file():
    content = "label,text,pred\n" + "a,x,b\n" * 100_000 + "PRED,text,label\n" + "a,x,b\n" * 100
    assert "line 100002: the row holds the header's names" in refusal(
        "report", put("a.csv", content)
    )


@pytest.mark.usefixtures("in_tmp_path")
@pytest.mark.parametrize("name", ["spam", "gold", "id", "1"])
def test_a_label_that_equals_the_header_is_counted(name):
    put("true.csv", f"{name}\n{name}\nham\n{name}\n")
    put("pred.csv", f"{name}\nham\nham\n{name}\n")
    assert accuracy(
        "pred.csv", "--true-file", "true.csv", "--header", "--no-id", "--true", 0, "--pred", 0
    ) == (0.6667, 3)


def test_a_header_that_is_also_a_label_is_doubted_until_it_is_vouched_for(monkeypatch):
    given = arguments(
        "header-rows wpred.csv --true-file wtrue.csv --true spam --pred spam", monkeypatch
    )
    assert "if it is not, --header" in refusal("report", *given)
    assert accuracy(*given, "--header") == (0.3333, 6)


@pytest.mark.usefixtures("in_tmp_path")
def test_the_tokens_of_conll_files_are_no_ids():
    tokens = [f"w{i % 40}" for i in range(100)]
    put(
        "gold.conll",
        "".join(f"{token} NN {'O' if i % 4 else 'B-PER'}\n" for i, token in enumerate(tokens)),
    )
    put("pred.conll", "".join(f"{token} NN O\n" for token in tokens))
    given = ["pred.conll", "--true-file", "gold.conll", "--true", -1, "--pred", -1]
    assert accuracy(*given) == (0.75, 100)
    put("pred.conll", "".join(f"{token.upper()} NN O\n" for token in tokens))
    assert "--no-id" in refusal("report", *given)
    assert accuracy(*given, "--no-id") == (0.75, 100)


@pytest.mark.usefixtures("in_tmp_path")
@pytest.mark.parametrize(
    ("written", "number"),
    [("+1", 1), ("1e+05", 100_000), ("1.0000001E7", 10_000_001), ("0E-9", 0), ("-0", 0)],
)
def test_a_number_is_one_label_and_one_id_however_it_is_written(written, number):
    put("true.csv", f"id,label\n7,7\n{number},{number}\n")
    put("pred.csv", f"id,pred\n{written},{written}\n7,7\n")
    assert accuracy("pred.csv", "--true-file", "true.csv") == (1, 2)
