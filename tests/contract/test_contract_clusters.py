"""For every task, Dask and Spark give what one machine gives."""

import dask.array as da
import pyarrow as pa
import pytest

import hitmiss as hm
from cases import Table, assert_same
from hitmiss.spark import _count


def test_dask_arrays(client, case, full, pred):
    # Each column is cut in its own places, and has an empty partition.
    columns = {
        name: da.from_array(values, chunks=((50 + i, 0, len(full) - 50 - i), *values.shape[1:]))
        for i, (name, values) in enumerate(full.columns.items())
    }
    spread = Table(case, columns)
    preds = spread.arguments(pred)[-1]
    options = {"task": case.task, **spread.extras, **case.options}
    assert_same(hm.dask.count(columns.get("true"), preds, **options), full.count(pred), case)


def test_dask_files(client, case, full, pred, tmp_path):
    for start in range(0, len(full), 250):
        full[start : start + 250].write(tmp_path / f"{start}.parquet")
    found = hm.dask.count_files(tmp_path, pred=pred, task=case.task, **full.names, **case.options)
    assert_same(found, full.count(pred), case)


def in_spark(spark, columns, rows, pred):
    frame = spark.createDataFrame(pa.table(columns)).repartition(3)
    case = rows.case
    return hm.spark.count(frame, pred=pred, task=case.task, **rows.names, **case.options)


@pytest.mark.parametrize("grouped", [False, True])
def test_spark(spark, case, full, pred, grouped):
    if not grouped:
        del full.columns["groups"]
    assert_same(in_spark(spark, full.lists(), full, pred), full.count(pred), case)


def test_spark_s_executors_count_any_task_and_report_a_bad_row(spark, case, full, monkeypatch):
    # Labels would be counted in SQL.
    monkeypatch.setattr(_count, "count_in_sql", _count.count_on_executors)
    columns, both = full.lists(), ["good", "poor"]
    assert_same(in_spark(spark, columns, full, both), full.count(both), case)
    columns["sample_weight"][7] = -1
    with pytest.raises(hm.InputError, match="sample_weight"):
        in_spark(spark, columns, full, "good")
