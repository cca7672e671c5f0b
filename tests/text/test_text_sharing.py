"""A count model that threads share, a child inherits, or Ctrl-C interrupts."""

import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from hitmiss.text import NaiveBayes
from processes import posix_only, run


def test_threads_that_call_partial_fit_and_predict_lose_nothing():
    batches = [([f"w{i} x", f"v{i} y"], [2 * i, 2 * i + 1]) for i in range(4)]
    probe = [doc for docs, _ in batches for doc in docs]
    whole = NaiveBayes().fit(probe, range(8)).predict_proba(probe)
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        for _ in range(200):
            model, start = NaiveBayes(), threading.Barrier(4)

            def work(batch, model=model, start=start):
                start.wait()
                pickle.dumps(model.partial_fit(*batch))
                return model.predict(batch[0]).tolist() == batch[1]

            with ThreadPoolExecutor(4) as pool:
                assert all(pool.map(work, batches))
            np.testing.assert_allclose(model.predict_proba(probe), whole)
    finally:
        sys.setswitchinterval(before)


@posix_only
@pytest.mark.parametrize(
    "busy", ["pickle.dumps(shared)", "shared.partial_fit(['a']).log_prob(['a'])"]
)
def test_a_child_can_use_a_model_that_another_thread_was_using(busy):
    script = f"""
        import json, os, pickle, signal, threading, time
        from hitmiss.text import UnigramModel

        shared = UnigramModel().fit([f"w{{i}}" for i in range(100_000)])
        done, statuses = threading.Event(), []

        def repeat():
            while not done.is_set():
                {busy}

        threading.Thread(target=repeat).start()
        while len(statuses) < 3 and not any(statuses):
            time.sleep(0.02)
            if (child := os.fork()) == 0:
                signal.alarm(10)
                shared.partial_fit(["b"]).log_prob(["a"])
                os._exit(0)
            statuses.append(os.waitpid(child, 0)[1])
        done.set()
        print(json.dumps(statuses))
    """
    assert run(script) == [0] * 3


@posix_only
def test_an_interrupted_partial_fit_changes_nothing():
    # The hook raises where a Ctrl-C that came during the merge would.
    script = """
        import json, pickle, sys
        from hitmiss.text import UnigramModel

        def interrupt(frame, event, function):
            if event == "c_return" and function.__name__ == "plus":
                raise KeyboardInterrupt

        model = UnigramModel().fit(["a b"])
        before = model.score(["c"])
        try:
            sys.setprofile(interrupt)
            model.partial_fit(["c"])
        except KeyboardInterrupt:
            copy = pickle.loads(pickle.dumps(model))
            print(json.dumps([before, model.score(["c"]), copy.score(["c"])]))
    """
    before, own, copied = run(script)
    assert before == own == copied
