"""Tensors of a real torch. They are skipped without it."""

import pickle

import numpy as np
import pytest

import hitmiss as hm

torch = pytest.importorskip("torch")


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float32])
@pytest.mark.parametrize("threshold", [0.3, 0.7, 0.7005])
def test_a_threshold_cuts_as_torch_does(dtype, threshold):
    scores = torch.linspace(0, 1, 1001).to(dtype)
    truth = (scores >= threshold).long()
    scored = hm.Probabilities(truth, scores)
    for cm in (
        hm.ConfusionMatrix(truth, scores, threshold=threshold),
        hm.ConfusionMatrix(truth, list(scores), threshold=threshold),
        scored.at(threshold),
        pickle.loads(pickle.dumps(scored)).at(threshold),
    ):
        assert cm.score("accuracy") == 1
    marks = hm.Multilabel(truth.view(-1, 7), scores.view(-1, 7), threshold=threshold)
    assert marks.score("subset_accuracy") == 1


def test_a_sparse_tensor_is_named():
    with pytest.raises(hm.InputError, match="sparse tensor.*to_dense"):
        hm.Multilabel(torch.eye(3).to_sparse(), torch.eye(3))


class OnDevice(torch.Tensor):
    """Stands in for a GPU: it says so, refuses numpy, and records what is copied."""

    device, copied = "cuda:0", []  # noqa: RUF012

    def __array__(self, *_, **__):
        raise TypeError("can't convert cuda:0 device type tensor to numpy")

    def cpu(self):
        self.copied.append(self.numel())
        return self.as_subclass(torch.Tensor)


def test_only_the_argmax_leaves_the_device():
    scores = torch.rand(40, 100)
    truth = scores.argmax(1)
    scores[3, 5] = np.nan
    cm = hm.ConfusionMatrix(*(own.as_subclass(OnDevice) for own in (truth, scores)), missing="drop")
    assert (cm.n_rows, cm.score("accuracy"), max(OnDevice.copied)) == (39, 1, 40)
