"""Turns tensors into numpy arrays, without importing the library that made them."""

from typing import Any

import numpy as np

from hitmiss._errors import InputError

#: numpy has no such type. The native module rounds thresholds and bins to it on seeing this mark.
BFLOAT16 = np.dtype(np.float32, metadata={"bfloat16": True})


def is_bfloat16(values: Any) -> bool:
    return str(getattr(values, "dtype", "")).endswith("bfloat16")


def is_on_device(values: Any) -> bool:
    """Whether it is a tensor in the memory of a GPU or another accelerator."""
    return hasattr(values, "cpu") and str(getattr(values, "device", "cpu")) != "cpu"


def to_numpy(tensor: Any, name: str) -> np.ndarray[Any, Any]:
    if "sparse" in str(getattr(tensor, "layout", "")):
        raise InputError(f"{name} is a sparse tensor", "give its .to_dense()")
    if getattr(tensor, "requires_grad", False):
        tensor = tensor.detach()
    try:
        tensor = tensor.cpu() if is_on_device(tensor) else tensor
        if str(getattr(tensor, "dtype", "")) == "torch.bfloat16":
            return np.asarray(tensor.float()).view(BFLOAT16)
        return np.asarray(tensor) if hasattr(tensor, "__array__") else np.from_dlpack(tensor)
    except (TypeError, RuntimeError, BufferError) as error:
        raise InputError(f"{name} cannot be read ({error})", "give a numpy array") from None


def largest(scores: Any, axis: int, name: str) -> np.ndarray[Any, Any]:
    """The argmax, or -1 where a score is NaN. It is found on the device, which saves the copy."""
    best, is_missing = scores.argmax(axis), (scores != scores).any(axis)  # noqa: PLR0124
    return np.where(to_numpy(is_missing, name), -1, to_numpy(best, name))


def all_to_numpy(values: Any, name: str) -> Any:
    """Nested lists with an array in place of each tensor."""
    if isinstance(values, list | tuple):
        return [all_to_numpy(item, name) for item in values]
    return to_numpy(values, name) if hasattr(values, "requires_grad") else values
