"""Living in a user's process: fork, Ctrl-C, settings and imports."""

import os

import pytest

import hitmiss as hm
from hitmiss import _native
from processes import linux_only, posix_only, run


def build_info(**settings):
    return run("import json, hitmiss; print(json.dumps(hitmiss.build_info()))", **settings)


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
            lambda **options: cm.interval(method="percentile", **options),
            lambda **options: grouped.bootstrap(**options),
            lambda **options: both.test("a", "b", method="bootstrap", **options),
            lambda **options: both.test("a", "b", method="permutation", **options),
            lambda **options: hm.unpaired_test(cm, cm, method="bootstrap", **options),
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
def test_a_child_forked_during_parallel_calls_works():
    script = """
        import json, os, signal, threading
        import numpy as np, hitmiss as hm
        from hitmiss.text import NaiveBayes

        rows = np.random.default_rng(0).integers(40, size=(2, 1_000_000))
        docs, y = [f"w{i} w{i % 7}" for i in range(20_000)], rows[0, :20_000] % 2

        def work():
            found = hm.ConfusionMatrix(*rows).interval("f1_macro", n_resamples=200)
            return found, NaiveBayes().fit(docs, y).predict(docs).tolist()

        def repeat():
            while not done.is_set():
                work()

        parents, done, statuses = work(), threading.Event(), []
        threading.Thread(target=repeat).start()
        for _ in range(5):
            if (child := os.fork()) == 0:
                signal.alarm(60)
                os._exit(0 if work() == parents else 1)
            statuses.append(os.waitpid(child, 0)[1])
        done.set()
        print(json.dumps(statuses))
    """
    assert run(script, HITMISS_NUM_THREADS="4") == [0] * 5


@linux_only
def test_the_calling_thread_does_the_work_when_no_other_can_start(tmp_path):
    script = f"""
        import json, threading
        import numpy as np, hitmiss as hm
        from hitmiss.text import LogisticClassifier

        threading.stack_size(2**60)
        rows = np.random.default_rng(0).integers(10, size=(2, 1_000_000))
        with open(path := {str(tmp_path / "rows.csv")!r}, "w") as file:
            file.write("label,pred\\n" + "a,a\\nb,a\\n" * 300_000)
        docs = [f"w{{i % 50}} and more words" for i in range(5000)]

        def work(threads):
            hm.set_num_threads(threads)
            return (
                hm.ConfusionMatrix(*rows).interval("f1_macro", n_resamples=2000),
                hm.ConfusionMatrix.from_files(path, progress=True).cells(),
                LogisticClassifier().fit(docs, np.arange(5000) % 2).predict(docs).tolist(),
            )

        print(json.dumps(work(4) == work(1)))
    """
    # No system has room for a stack of this size.
    assert run(script, RUST_MIN_STACK=str(2**60))
