"""Threads that share an object, or change an input while it is read."""

import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from hitmiss import Comparison, ConfusionMatrix
from hitmiss.text import LogisticClassifier, NaiveBayes
from processes import run
from reference import predictions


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


@pytest.mark.parametrize("compared", [False, True])
def test_reports_and_pickles_are_whole_while_other_threads_add(compared):
    def part(seed):
        truth, pred = predictions(100, 2 + seed, seed=seed)
        if compared:
            return Comparison(truth, {"a": pred, "b": truth}, slices=truth % 2)
        return ConfusionMatrix(truth, pred, slices=truth % 2)

    shared = part(0)

    def work(seed):
        total = shared
        total += part(seed)
        for seen in (shared, pickle.loads(pickle.dumps(shared))):
            report = seen.report(n_resamples=20).to_dict()
            assert report["n_rows"] % 100 == 0
            assert report["n_rows"] == sum(each["n_rows"] for each in report["slices"])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(1, 40)))
    assert shared == sum(map(part, range(40)))


@pytest.mark.parametrize("kind", [NaiveBayes, LogisticClassifier])
def test_several_threads_predict_with_one_model(kind):
    docs = [f"w{i % 97} w{i % 3}" for i in range(3000)]
    model = kind().fit(docs, np.arange(len(docs)) % 3)
    shared = pickle.loads(pickle.dumps(model))
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(shared.predict_proba, [docs] * 8):
            np.testing.assert_array_equal(found, model.predict_proba(docs))


@pytest.mark.parametrize(
    ("values", "change"),
    [
        ("np.array(words(), object)", "values[:] = words()"),
        ("np.array(words())", "values[:] = words()"),
        ("words()", "values[:] = words()"),
        ("words()", "values.clear(); time.sleep(0); values.extend(words())"),
    ],
)
def test_changing_texts_while_they_are_read_gives_a_result_or_an_input_error(values, change):
    script = f"""
        import itertools, sys, threading, time
        import numpy as np, hitmiss as hm
        from hitmiss.text import UnigramModel

        sys.setswitchinterval(1e-4)
        turns = itertools.count()

        def words():
            stem = "wé猫"[next(turns) % 3]
            return [stem + str(i % 300) for i in range(70_000)]

        def scribble():
            while not done.is_set():
                {change}

        values, done, model = {values}, threading.Event(), UnigramModel().fit(words())
        threading.Thread(target=scribble).start()
        calls = [lambda texts: hm.ConfusionMatrix(texts, texts), UnigramModel().fit, model.log_prob]
        try:
            for call in calls * 5:
                try:
                    call(values)
                except hm.InputError:
                    pass
        finally:
            done.set()
        print(hm.ConfusionMatrix(last := words(), last).n_rows)
    """
    assert run(script) == 70_000


def test_the_process_exits_cleanly_while_a_daemon_thread_is_in_a_metric():
    script = """
        import sys, threading, time
        import hitmiss as hm

        class SlowToGo:
            def __del__(self, sleep=time.sleep):
                sleep(0.2)

        def metric(matrix):
            started.set()
            time.sleep(0.01)
            return 0.0

        cm, started, sys.last = hm.ConfusionMatrix([0, 1], [0, 0]), threading.Event(), SlowToGo()
        threading.Thread(target=cm.bootstrap, args=[metric], daemon=True).start()
        print(int(started.wait()))
    """
    assert run(script) == 1
