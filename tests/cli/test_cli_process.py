"""The command as a process: signals, short writes, terminals and repeated flags."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from click.testing import CliRunner

from hitmiss._cli import main
from hitmiss.text import NaiveBayes
from processes import linux_only

pytestmark = pytest.mark.usefixtures("files")

COMMAND = [sys.executable, "-m", "hitmiss"]
UNBUFFERED = os.environ | {"PYTHONUNBUFFERED": "1"}


@pytest.fixture
def files(in_tmp_path):
    NaiveBayes().fit(["win cash", "at noon"], ["\x1b[2Jspam", "ham"]).save("model.hm")
    Path("docs.csv").write_text("text,label\n" + "win cash,a\nat noon,b\n" * 10_000)
    Path("rows.csv").write_text("label,pred,old\n" + "a,a,b\nb,b,b\n" * 10)


def invoke(line):
    return CliRunner().invoke(main, line.split(), catch_exceptions=False)


@linux_only
@pytest.mark.parametrize(
    "line",
    [
        "predict model.hm docs.csv",
        "report rows.csv --pred pred --format json",
        "compare rows.csv --pred pred --pred old",
        "report --help",
    ],
)
def test_output_cut_by_a_file_size_limit_is_a_failure(line):
    import resource

    with open("out", "wb") as out:
        done = subprocess.run(
            [*COMMAND, *line.split()],
            stdout=out,
            stderr=subprocess.PIPE,
            env=UNBUFFERED,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200)),
        )
    assert (done.returncode, b"File too large" in done.stderr) == (2, True)


@linux_only
def test_a_write_that_is_stopped_and_resumed_loses_nothing():
    line = "predict model.hm docs.csv"
    with subprocess.Popen([*COMMAND, *line.split()], stdout=subprocess.PIPE, env=UNBUFFERED) as job:
        # Past the header, the command is within one write that is far longer than the pipe.
        start = job.stdout.read(10_000)
        job.send_signal(signal.SIGSTOP)
        os.waitpid(job.pid, os.WUNTRACED)
        job.send_signal(signal.SIGCONT)
        assert start + job.stdout.read() == invoke(line).stdout_bytes
    assert job.returncode == 0


def saving(**options):
    """A command that has begun its file, and waits for more input."""
    line = "predict model.hm - -o out.csv"
    job = subprocess.Popen([*COMMAND, *line.split()], stdin=subprocess.PIPE, **options)
    while job.poll() is None and not list(Path().glob(".hitmiss-*")):
        time.sleep(0.01)
    return job


@linux_only
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_during_a_save_leaves_the_old_file_and_no_other(name):
    Path("out.csv").write_text("old")
    before, number = sorted(os.listdir()), signal.Signals[name]
    with saving(preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as job:
        job.send_signal(number)
        assert job.wait(60) == -number
    assert (sorted(os.listdir()), Path("out.csv").read_text()) == (before, "old")


@linux_only
def test_an_ignored_hangup_stays_ignored():
    with saving(preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN)) as job:
        job.send_signal(signal.SIGHUP)
        job.communicate(b"at noon\n")
    assert (job.returncode, "ham" in Path("out.csv").read_text()) == (0, True)


@linux_only
def test_escape_codes_are_spelled_out_only_on_a_terminal():
    Path("one.csv").write_text("text,id\nwin cash,a\u202eb\n", encoding="utf-8")
    line = "predict model.hm one.csv --id id"
    screen, terminal = os.openpty()
    with open(screen, "rb", 0) as reader, open(terminal, "wb") as writer:
        subprocess.run([*COMMAND, *line.split()], stdout=writer, check=True)
        shown = b""
        while shown.count(b"\n") < 2:
            shown += reader.read(1000)
    assert rb"a\u202eb,\x1b[2Jspam" in shown
    assert "a\u202eb,\x1b[2Jspam".encode() in invoke(line).stdout_bytes


def test_a_message_spells_out_invisible_characters_in_a_path():
    Path("a\u202e.csv").touch()
    assert "a\\u202e.csv" in invoke("report a\u202e.csv").stderr


@pytest.mark.parametrize(
    ("line", "flag"),
    [
        ("report rows.csv --pred pred --true old --true=label", "--true"),
        ("report rows.csv --pred pred --no-header --header", "--header/--no-header"),
        ("compare rows.csv --pred pred --pred old --seed 1 --seed 2", "--seed"),
        ("count rows.csv --pred pred -o a.hm --output b.hm", "--output"),
        ("train docs.csv --model unigram --model naive-bayes -o a.hm", "--model"),
        ("predict model.hm docs.csv --text label --text text", "--text"),
    ],
)
def test_a_flag_for_one_value_given_twice_is_refused(line, flag):
    result = invoke(line)
    assert result.exit_code == 2
    assert f"{flag} is given 2 times" in result.stderr
