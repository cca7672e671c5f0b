"""However the rows arrive, every task gives the same result, and a failure changes nothing."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import hitmiss as hm
from cases import CASES, EXTRAS, Table, assert_same
from hitmiss._tasks.registry import TASKS
from processes import posix_only, run


def test_every_task_has_a_case():
    assert {case.task for case in CASES} == set(TASKS)


def test_batches_and_sums_give_the_whole(case, rows, pred):
    batches = [rows[part] for part in np.split(np.arange(len(rows)), [1, 4, 250])]
    streamed = rows.empty(pred)
    for batch in batches:
        assert batch.add_to(streamed, pred) is streamed
    parts = [batch.count(pred) for batch in batches]
    added = same = parts[0] + parts[1]
    added += parts[2] + parts[3]
    assert added is same
    whole = rows.count(pred)
    assert (whole.n_rows, whole.n_skipped) == (len(rows), 0)
    for built in (streamed, added, sum(reversed(parts)), rows.empty(pred) + whole):
        assert_same(built, whole, case)
    assert parts == [batch.count(pred) for batch in batches]
    assert whole != parts[3]


def test_only_its_own_kind_adds(plain, pred):
    counted = plain.count(pred)
    with pytest.raises(TypeError):
        counted + 1
    assert counted != "rows"
    for other in (other for other in CASES if other.task != plain.case.task):
        foreign = Table.seeded(other).count(pred)
        assert counted != foreign
        with pytest.raises((TypeError, hm.InputError)):
            counted + foreign


def test_row_order_changes_nothing(case, rows, pred):
    shuffled = rows[np.random.default_rng(1).permutation(len(rows))]
    assert_same(shuffled.count(pred), rows.count(pred), case)


@pytest.mark.parametrize("extras", [(), EXTRAS], ids=["plain", "extras"])
def test_threads_change_nothing(case, extras, request):
    rows, before = Table.seeded(case, 300_000, extras), hm.get_num_threads()
    request.addfinalizer(lambda: hm.set_num_threads(before))
    found = []
    for threads in (1, 3):
        hm.set_num_threads(threads)
        counted = rows.count("good")
        found.append((counted, counted.bootstrap(case.metrics[0], n_resamples=40, seed=5)))
    assert found[0][0] == found[1][0]
    assert found[0][1] == approx(found[1][1], rel=1e-12)


def test_whole_weights_score_like_repeated_rows(case, plain):
    weights = np.arange(len(plain)) % 4
    weighted = plain.but(sample_weight=weights).count("good")
    repeated = plain[np.repeat(np.arange(len(plain)), weights)].count("good")
    assert weighted.scores(case.metrics) == approx(repeated.scores(case.metrics))
    assert weighted.scores(case.metrics) != approx(plain.count("good").scores(case.metrics))


def test_a_slice_is_its_rows_counted_alone(full, pred):
    parts = full.count(pred).by_slice()
    assert sorted(parts) == ["de", "en", "ko"]
    for value, part in parts.items():
        own = full[full.columns["slices"] == value]
        del own.columns["slices"]
        assert part == own.count(pred)


def test_files_and_their_shards_equal_arrays(case, rows, pred, in_tmp_path):
    (kind, options), whole = rows.holder(pred), rows.count(pred)
    for suffix in case.formats:
        rows[:170].write(f"{suffix}/0.{suffix}")
        rows[170:].write(f"{suffix}/1.{suffix}")
        for paths in (rows.write(f"rows.{suffix}"), suffix):
            assert_same(kind.from_files(paths, pred=pred, **rows.names, **options), whole, case)


def test_a_file_for_each_system_is_paired_by_id(case, plain, in_tmp_path):
    numbered, paths = plain.but(id=np.arange(len(plain))), {}
    for name, step in (("good", 1), ("poor", -1)):
        paths[name] = numbered.but(pred=plain.columns[name])[::step].write(f"{name}.jsonl")
    kind, options = plain.holder(list(paths))
    found = kind.from_files(paths, pred="pred", id="id", **plain.names, **options)
    assert_same(found, plain.count(list(paths)), case)


def loaded(counted):
    counted.save("saved.hm")
    return hm.load("saved.hm")


def unpickled(counted):
    return pickle.loads(pickle.dumps(counted))


@pytest.mark.parametrize("copied", [loaded, unpickled, copy.copy, copy.deepcopy])
def test_a_copy_is_equal_and_independent(case, rows, pred, copied, in_tmp_path):
    counted = rows.count(pred)
    twin = copied(counted)
    assert_same(twin, counted, case)
    assert rows.add_to(twin, pred) == counted + counted
    assert counted == rows.count(pred)
    assert rows.add_to(copied(rows.empty(pred)), pred) == counted


def test_any_damage_to_a_saved_file_is_noticed(full, pred, in_tmp_path):
    counted, path = full[:5].count(pred), Path("saved.hm")
    counted.save(path)
    whole = path.read_bytes()
    assert whole in pickle.dumps(counted)
    cut = [whole[:length] for length in range(len(whole))]
    flipped = [whole[:i] + bytes([whole[i] ^ 1]) + whole[i + 1 :] for i in range(len(whole))]
    for damaged in [*cut, *flipped, whole + b"\0"]:
        path.write_bytes(damaged)
        with pytest.raises(hm.InputError, match=path.name):
            hm.load(path)


def test_a_failed_update_changes_nothing(case, full, pred):
    counted, last = full.count(pred), len(full) - 1
    good, weights = full.columns["good"], full.columns["sample_weight"]
    for spoiled, place in [
        (full.but(good=[*good.tolist()[:last], case.refused]), f"row {last}"),
        (full.but(sample_weight=[*weights[:last], -1]), f"sample_weight, row {last}"),
        (full.but(groups=full.columns["groups"][:last]), "groups"),
        (full.but(good=good[:last]), str(last)),
    ]:
        with pytest.raises(hm.InputError, match=place):
            spoiled.add_to(counted, pred)
    assert_same(counted, full.count(pred), case)


@posix_only
def test_ctrl_c_stops_counting_and_resampling_and_leaves_whole_batches(case):
    # Neither call would end in the time that `run` waits.
    script = f"""
        import json, os, signal, sys, threading
        sys.path[:0] = {[str(Path(__file__).parents[1] / name) for name in ("contract", "helpers")]}
        from cases import CASES, Table

        signal.signal(signal.SIGINT, signal.default_int_handler)
        case = CASES[{CASES.index(case)}]
        rows = Table.seeded(case, 200_000, ["groups"])
        counted = rows.count("good")

        def count():
            while True:
                rows.add_to(counted, "good")

        stopped = 0
        for call in (count, lambda: counted.bootstrap(case.metrics[0], n_resamples=10**7)):
            try:
                threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
                call()
            except KeyboardInterrupt:
                stopped += 1
        whole = sum([rows.count("good")] * (counted.n_rows // len(rows)))
        print(json.dumps([stopped, counted == whole]))
    """
    assert run(script, HITMISS_NUM_THREADS="2") == [2, True]
