"""Living in a user's process: threads, fork, Ctrl-C, settings and imports."""

import json
import os
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import hitmiss as hm
from hitmiss import ConfusionMatrix, _native
from reference import predictions

SETTINGS = ("HITMISS_NUM_THREADS", "OMP_NUM_THREADS", "HITMISS_SIMD")
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and POSIX signals")


def run(script, **settings):
    """What a script prints as JSON, in a new process that has only the given settings."""
    inherited = {name: value for name, value in os.environ.items() if name not in SETTINGS}
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(script)],
        env=inherited | settings,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def build_info(**settings):
    return run("import json, hitmiss; print(json.dumps(hitmiss.build_info()))", **settings)


@pytest.mark.parametrize(("n_rows", "n_batches"), [(50, 400), (200_000, 12)])
def test_several_threads_update_and_read_one_object(n_rows, n_batches):
    batches = [predictions(n_rows, 2 + seed, seed=seed) for seed in range(n_batches)]
    cm = ConfusionMatrix()

    def work(batch):
        cm.update(*batch)
        return sum(cm.cells().values())

    with ThreadPoolExecutor(4) as pool:
        totals = list(pool.map(work, batches))
    assert all(total % n_rows == 0 for total in totals)
    assert cm == sum(ConfusionMatrix(*batch) for batch in batches)


def test_writing_to_an_array_while_it_is_counted_loses_no_row():
    truth, pred = predictions(2_000_000, 10)
    done = threading.Event()

    def scribble():
        while not done.is_set():
            for value in (10**9, -5, 3):
                pred[::1001] = value

    writer = threading.Thread(target=scribble)
    writer.start()
    try:
        totals = {sum(ConfusionMatrix(truth, pred).cells().values()) for _ in range(10)}
    finally:
        done.set()
        writer.join()
    assert totals == {len(truth)}


@posix_only
def test_a_forked_child_counts_in_parallel_after_its_parent():
    script = """
        import os, signal
        import numpy as np, hitmiss as hm

        rows = np.random.default_rng(0).integers(10, size=(2, 2_000_000))
        parents = hm.ConfusionMatrix(*rows)
        if (child := os.fork()) == 0:
            signal.alarm(60)
            os._exit(0 if hm.ConfusionMatrix(*rows) == parents else 1)
        print(os.waitpid(child, 0)[1])
    """
    assert run(script, HITMISS_NUM_THREADS="4") == 0


@posix_only
@pytest.mark.parametrize("threads", ["1", "3"])
def test_ctrl_c_stops_an_update_and_leaves_the_object_as_it_was(threads):
    # The update would take hours, and the timer can only fire if it releases the GIL.
    script = """
        import json, os, signal, threading
        import numpy as np, hitmiss as hm

        signal.signal(signal.SIGINT, signal.default_int_handler)
        endless = np.broadcast_to(np.arange(1000) % 7, (10**11, 1000))
        cm = hm.ConfusionMatrix([0], [1])
        try:
            threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
            cm.update(endless, endless)
        except KeyboardInterrupt:
            print(json.dumps(cm.update([1], [1]).to_numpy().tolist()))
    """
    assert run(script, HITMISS_NUM_THREADS=threads) == [[0, 1], [0, 1]]


def test_importing_and_scoring_need_only_numpy():
    script = """
        import json, sys
        import numpy

        before = set(sys.modules)
        import hitmiss

        hitmiss.ConfusionMatrix(["a", "b"], ["a", "a"]).scores()
        added = {name.partition(".")[0] for name in set(sys.modules) - before}
        print(json.dumps(sorted(added - sys.stdlib_module_names - {"numpy"})))
    """
    assert run(script) == ["hitmiss"]


def test_errors_and_warnings_have_the_usual_bases():
    assert issubclass(hm.InputError, ValueError)
    assert issubclass(hm.HitmissWarning, Warning)


def test_build_info():
    info = hm.build_info()
    assert set(info) == {"version", "simd", "threads", "profile"}
    assert info["simd"] in _native.simd_backends()
    assert "portable" in _native.simd_backends()


def test_setting_the_thread_count():
    before = hm.get_num_threads()
    try:
        hm.set_num_threads(3)
        assert hm.get_num_threads() == hm.build_info()["threads"] == 3
    finally:
        hm.set_num_threads(before)


@pytest.mark.parametrize("threads", [0, -1, 1.5, "two"])
def test_a_bad_thread_count_is_refused(threads):
    before = hm.get_num_threads()
    with pytest.raises(hm.InputError, match="thread"):
        hm.set_num_threads(threads)
    assert hm.get_num_threads() == before


def test_the_thread_count_comes_from_the_environment():
    assert build_info(HITMISS_NUM_THREADS="3", OMP_NUM_THREADS="5")["threads"] == 3
    assert build_info(OMP_NUM_THREADS="5")["threads"] == 5


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_the_default_is_the_cpus_that_the_process_may_use():
    script = """
        import os

        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        import hitmiss

        print(hitmiss.get_num_threads())
    """
    assert run(script) == 1


@pytest.mark.parametrize("backend", _native.simd_backends())
def test_the_environment_forces_a_back_end(backend):
    assert build_info(HITMISS_SIMD=backend)["simd"] == backend


def test_a_back_end_that_this_cpu_lacks_is_refused():
    for backend in {"avx2", "avx512", "neon", "mmx"} - set(_native.simd_backends()):
        with pytest.raises(hm.InputError, match=backend):
            _native.set_simd(backend)


@posix_only
def test_a_forked_child_resamples_in_parallel_after_its_parent():
    script = """
        import os, signal
        import numpy as np, hitmiss as hm

        cm = hm.ConfusionMatrix(*np.random.default_rng(0).integers(40, size=(2, 100_000)))
        parents = cm.interval("f1_macro")
        if (child := os.fork()) == 0:
            signal.alarm(60)
            os._exit(0 if cm.interval("f1_macro") == parents else 1)
        print(os.waitpid(child, 0)[1])
    """
    assert run(script, HITMISS_NUM_THREADS="4") == 0


@posix_only
@pytest.mark.parametrize("threads", ["1", "3"])
def test_ctrl_c_stops_resampling(threads):
    # Each call would take far longer than `run` waits.
    script = """
        import os, signal, threading
        import numpy as np, hitmiss as hm

        signal.signal(signal.SIGINT, signal.default_int_handler)
        truth, a, b = np.random.default_rng(0).integers(300, size=(3, 100_000))
        both = hm.Comparison(truth, {"a": a, "b": b})
        cm, grouped = both["a"], hm.ConfusionMatrix(truth, a, groups=np.arange(len(a)) // 2)
        calls = [
            lambda **options: cm.interval(**options),
            lambda **options: grouped.bootstrap(**options),
            lambda **options: both.test("a", "b", **options),
            lambda **options: both.test("a", "b", method="permutation", **options),
            lambda **options: hm.unpaired_test(cm, cm, **options),
        ]
        stopped = 0
        for call in calls:
            try:
                threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
                call(metric="f1_macro", n_resamples=10**7)
            except KeyboardInterrupt:
                stopped += 1
        print(stopped)
    """
    assert run(script, HITMISS_NUM_THREADS=threads) == 5
