"""Small batches, as a training loop gives them. Skipped without torch and torchmetrics."""

import numpy as np
import pytest

import hitmiss as hm
from bench import THREADS
from bench.harness import Peer

torch = pytest.importorskip("torch")
torchmetrics = pytest.importorskip("torchmetrics")
torch.set_num_threads(THREADS)

BATCH, CLASSES, GROUP = 256, 10, 32


@pytest.mark.parametrize("grouped", [False, True])
def test_logits(table, scaled, grouped):
    n_batches = scaled(10_000)
    rng = np.random.default_rng(0)
    truth = rng.integers(CLASSES, size=n_batches * BATCH)
    logits = rng.normal(size=(len(truth), CLASSES)).astype(np.float32)
    logits[np.arange(len(truth)), truth] += 3
    columns = truth, logits, np.arange(len(truth)) // GROUP
    batches = list(zip(*(torch.from_numpy(c).split(BATCH) for c in columns), strict=True))

    def update():
        cm = hm.ConfusionMatrix()
        for labels, scores, groups in batches:
            cm.update(labels, scores, groups=groups if grouped else None)
        cm.score("f1_macro")
        return cm

    def add_at():
        counts = np.zeros((len(truth) // GROUP,) * grouped + (CLASSES, CLASSES), np.int64)
        for labels, scores, groups in batches:
            cells = labels.numpy(), scores.numpy().argmax(1)
            np.add.at(counts, (groups.numpy(), *cells) if grouped else cells, 1)
        return counts.sum(0) if grouped else counts

    peer = Peer("numpy", add_at, lambda cm, counts: np.array_equal(cm.to_numpy(), counts))

    def in_torchmetrics():
        metric = torchmetrics.ConfusionMatrix(
            "multiclass", num_classes=CLASSES, validate_args=False
        )
        for labels, scores, _ in batches:
            metric.update(scores, labels)
        return metric.compute().numpy()

    torch_peer = Peer("torchmetrics", in_torchmetrics, peer.agrees)
    workload = "10,000 updates of 256 torch logits" + ", in groups" * grouped
    table.race(
        workload, update, [peer, *[torch_peer] * (not grouped)], against=["numpy"], target=1.5
    )
