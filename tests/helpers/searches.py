"""Tables with planted mistakes, for the search for slices."""

import numpy as np
import pandas as pd

import hitmiss as hm


def table(seed, size=3000):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({name: rng.choice(list("wxyz"), size) for name in "abc"})
    return rng, frame.assign(label=rng.integers(0, 2, size))


def predicted(rng, frame, rates):
    return frame.label ^ (rng.random(len(frame)) < rates)


def planted(seed=0):
    rng, frame = table(seed)
    rates = np.where((frame.a == "x") & (frame.b == "y"), 0.5, 0.1)
    return frame.assign(pred=predicted(rng, frame, rates))


def first(data, **options):
    finding = hm.find_slices(data, **options).to_dict()["findings"][0]
    return [tuple(own.values()) for own in finding["conditions"]], finding
