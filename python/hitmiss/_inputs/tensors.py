"""Turns tensors into numpy arrays, without importing the library that made them."""

from __future__ import annotations

from typing import Any

import numpy as np

from hitmiss._errors import InputError


def is_bfloat16(values: Any) -> bool:
    return str(getattr(values, "dtype", "")).endswith("bfloat16")


def round_to_bfloat16(number: float) -> float:
    """The nearest bfloat16, which is the upper half of a float32. A tie goes to the even one."""
    with np.errstate(over="ignore"):
        bits = int(np.float32(number).view(np.uint32))
    return float(np.uint32((bits + 0x7FFF + (bits >> 16 & 1)) >> 16 << 16).view(np.float32))


def to_numpy(tensor: Any, name: str) -> np.ndarray[Any, Any]:
    if getattr(tensor, "requires_grad", False):
        tensor = tensor.detach()
    if str(getattr(tensor, "dtype", "")) == "torch.bfloat16":
        tensor = tensor.float()
    try:
        return np.asarray(tensor) if hasattr(tensor, "__array__") else np.from_dlpack(tensor)
    except (TypeError, RuntimeError, BufferError) as error:
        raise InputError(f"{name} cannot be read ({error})", "move it to the CPU first") from None


def all_to_numpy(values: Any, name: str) -> Any:
    """Nested lists with an array in place of each tensor."""
    if isinstance(values, list | tuple):
        return [all_to_numpy(item, name) for item in values]
    return to_numpy(values, name) if hasattr(values, "requires_grad") else values
