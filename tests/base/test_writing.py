"""Output that fails, is cut short or goes somewhere unusual."""

import os
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest

import hitmiss as hm
from hitmiss.text import NaiveBayes
from processes import linux_only, posix_only, run
from tables import put

pytestmark = [posix_only, pytest.mark.usefixtures("inputs")]

CM = hm.ConfusionMatrix(["a", "b"], ["a", "a"])
PRINTING = ["report rows.csv --pred a", "compare rows.csv --pred a --pred b", "predict m docs.csv"]
COMMANDS = [*PRINTING, "count rows.csv --pred a", "train docs.csv"]
HELP = ["--version", "report --help"]
GATED = "report rows.csv --pred a --fail-under accuracy=0.9"


@pytest.fixture
def inputs(in_tmp_path):
    put("rows.csv", "label,a,b\n" + "x,x,y\ny,x,y\ny,y,y\n" * 20)
    put("docs.csv", "text,label\n" + "good fun,yes\ndull plot,no\n" * 20)
    NaiveBayes().fit(["good", "dull"], ["yes", "no"]).save("m")
    put("out/old", "earlier")


def command(line, before="", **streams):
    """Run the command, after some Python that prepares its process."""
    script = f"import os, resource, signal; from hitmiss._cli import main\n{before}\nmain()"
    arguments = [sys.executable, "-B", "-c", script, *line.split()]
    streams = {"stderr": subprocess.PIPE} | streams
    return subprocess.run(arguments, text=True, timeout=120, **streams)


def unread_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    return open(writer, "w")


@pytest.mark.parametrize("line", COMMANDS)
def test_a_write_that_fails_halfway_leaves_the_old_file(line):
    done = command(f"{line} -o out/old", "resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))")
    assert done.returncode == 2
    assert done.stderr.splitlines()[-1] == "error: 'out/old': File too large"
    assert Path("out/old").read_text() == "earlier"
    assert os.listdir("out") == ["old"]


@pytest.mark.parametrize("line", COMMANDS)
def test_a_process_killed_halfway_through_a_write_leaves_the_old_file(line):
    before = (
        "resource.setrlimit(resource.RLIMIT_CORE, (0, 0));"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20));"
        "signal.signal(signal.SIGXFSZ, signal.SIG_DFL)"
    )
    assert command(f"{line} -o out/old", before).returncode == -signal.SIGXFSZ
    assert Path("out/old").read_text() == "earlier"


@linux_only
@pytest.mark.parametrize("line", PRINTING + HELP)
def test_a_full_disk_behind_standard_output_is_an_error(line):
    with open("/dev/full", "w") as full:
        done = command(line, stdout=full)
    assert done.returncode == 2
    assert done.stderr.splitlines()[-1] == "error: No space left on device"


@pytest.mark.parametrize("line", [*PRINTING, *HELP, "count rows.csv --pred a -o /dev/stdout"])
def test_a_reader_that_has_gone_is_no_error(line):
    with unread_pipe() as pipe:
        done = command(line, stdout=pipe)
    assert done.returncode == 0
    assert all(said.startswith("columns:") for said in done.stderr.splitlines())


@pytest.mark.parametrize("line", [GATED, f"{GATED} -o /dev/stdout"])
def test_a_gate_trips_although_the_reader_has_gone(line):
    with unread_pipe() as pipe:
        done = command(line, stdout=pipe)
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith("failed:")


def test_another_pipe_that_breaks_is_an_error():
    with unread_pipe() as pipe:
        path = f"/dev/fd/{pipe.fileno()}"
        done = command(f"count rows.csv --pred a -o {path}", pass_fds=[pipe.fileno()])
    assert done.returncode == 2
    assert done.stderr.splitlines()[-1] == f"error: '{path}': Broken pipe"


@linux_only
@pytest.mark.parametrize(
    ("line", "status"), [(PRINTING[0], 0), (GATED, 1), ("report absent.csv", 2), ("--wrong", 2)]
)
def test_messages_that_cannot_be_written_change_nothing(line, status):
    with open("/dev/full", "w") as full:
        done = command(line, stdout=subprocess.PIPE, stderr=full)
    assert (done.returncode, "60 rows, " in done.stdout) == (status, status < 2)


def test_a_bar_that_cannot_be_drawn_leaves_the_report():
    before = (
        "import time; from hitmiss._inputs.sources import progress;"
        "progress._QUIET_SECONDS = 0;"
        "os.environ.update(FORCE_COLOR='1', TERM='xterm')\n"
        "with progress.progress_bar([], True): time.sleep(0.2)"
    )
    with unread_pipe() as pipe:
        done = command(PRINTING[0], before, stdout=subprocess.PIPE, stderr=pipe)
    assert (done.returncode, done.stdout[:7]) == (0, "60 rows")


@pytest.mark.parametrize("line", ["report -", "predict m -", "predict m - -o out/old"])
def test_a_closed_standard_input_is_named(line):
    with open("out/new", "w") as out:
        done = command(line, stdout=out, preexec_fn=lambda: os.close(0))
    assert (done.returncode, done.stderr) == (2, "error: 'standard input': Bad file descriptor\n")


@pytest.mark.parametrize("closed", [1, 2])
@pytest.mark.parametrize("line", [PRINTING[0], PRINTING[2]])
def test_a_closed_output_stream_is_no_error(line, closed):
    done = command(line, stdout=subprocess.PIPE, preexec_fn=lambda: os.close(closed))
    assert done.returncode == 0
    assert bool(done.stdout) == (closed == 2)
    assert "columns:" not in done.stdout


def test_a_log_behind_dev_stdout_is_added_to():
    with open("out/old", "a") as log:
        assert command(f"{PRINTING[0]} -o /dev/stdout", stdout=log).returncode == 0
    assert Path("out/old").read_text().startswith("earlier60 rows")


@pytest.mark.parametrize("target", ["out/old", "out/new"])
def test_saving_through_a_link_keeps_the_link(target):
    os.symlink(target, "link")
    CM.save("link")
    assert os.readlink("link") == target
    assert hm.load(target) == CM


@pytest.mark.parametrize("path", ["absent/file", "absent/", "loop", "out", "out/old/file"])
def test_a_path_that_cannot_be_a_file_is_named(path):
    os.symlink("loop", "loop")
    before = sorted(Path().rglob("*"))
    with pytest.raises(OSError) as caught:
        CM.save(path)
    assert caught.value.filename == path
    assert sorted(Path().rglob("*")) == before


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_saving_keeps_the_permissions_and_the_owner(mode):
    owner = (1234, 5678) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown("out/old", *owner)
    os.chmod("out/old", mode)
    CM.save("out/old")
    new = os.stat("out/old")
    assert (stat.S_IMODE(new.st_mode), new.st_uid, new.st_gid) == (mode, *owner)


def test_a_read_only_file_is_not_replaced():
    os.chmod("out/old", 0o444)
    os.chmod("out", 0o777)
    script = """
        import json, os
        import hitmiss as hm

        cm = hm.ConfusionMatrix([0], [1])
        os.chdir("out")
        if os.geteuid() == 0:
            # Nothing is read-only to root.
            os.seteuid(1234)
        try:
            cm.save("old")
        except PermissionError as error:
            print(json.dumps(error.filename))
    """
    assert run(script) == "old"
    assert Path("out/old").read_text() == "earlier"
