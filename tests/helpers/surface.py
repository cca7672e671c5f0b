"""Lists the public names, signatures, flags and JSON keys.

Programs depend on every line of that listing. After a change on purpose, run `make reference`.
"""

import inspect
import io
import pickle

import click

import hitmiss as hm
from hitmiss._cli import main

MODULES = [hm, hm.text, hm.metrics, hm.dask, hm.spark]
# Python adds other special names, which differ between its versions.
PROTOCOLS = {
    *("__add__", "__radd__", "__iadd__", "__eq__", "__call__", "__getitem__", "__iter__"),
    *("__len__", "__array__", "_repr_html_", "__sklearn_tags__", "__sklearn_is_fitted__"),
}
EXPORTS = [getattr(module, name) for module in MODULES for name in module.__all__]
CLASSES = list(filter(inspect.isclass, EXPORTS))


def public(names):
    return sorted(name for name in names if not name.startswith("_"))


def full_name(thing):
    return f"{thing.__module__}.{thing.__qualname__}"


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return str(inspect.Signature(bare))


def members(kind):
    """What the class and its bases in this package offer."""
    own = [base for base in reversed(kind.__mro__) if base.__module__.startswith("hitmiss")]
    found = {name: member for base in own for name, member in vars(base).items() if member}
    return {name: found[name] for name in [*public(found), *sorted(PROTOCOLS & set(found))]}


def samples():
    """An object of each public class, with something in every part."""
    truth, preds = [0, 1, 1, 0] * 3, {"a": [0, 1, 0, 0] * 3, "b": [1, 1, 0, 0] * 3}
    both = hm.Comparison(truth, preds, slices=["x", "y"] * 6)
    scored = hm.Probabilities(truth, [0.1, 0.8, 0.4, 0.5] * 3)
    models = [hm.text.UnigramModel(), hm.text.NaiveBayes(), hm.text.LogisticClassifier()]
    found = [
        *(both, both["a"], both["a"].report(), both["a"].interval("mcc")),
        both.test("a", "b", "accuracy"),
        hm.Values([0, 1]),
        hm.Multilabel([["a", "b"], ["b"]], [["a"], ["a"]]),
        hm.Spans([["B-a"], ["B-b"]], [["B-a"], ["B-a"]]),
        *(scored, scored.curve("roc"), scored.choose_threshold("f1")),
        *(hm.text.Tokenizer(), hm.text.TokenIds([1], [0, 1])),
        *(model.fit(["a", "b"], [0, 1]) for model in models),
        *(hm.InputError(), hm.HitmissWarning()),
    ]
    return {type(sample): sample for sample in found}


def class_lines(kind, sample):
    if issubclass(kind, Exception):
        yield f"class {full_name(kind)}, a {kind.__bases__[-1].__name__}"
    else:
        # Only report() makes a Report.
        yield f"class {full_name(kind)}{'' if kind is hm.Report else signature(kind)}"
    yield from (f"    {name}" for name in public(vars(sample)))
    for name, member in members(kind).items():
        is_method = inspect.isfunction(member) or isinstance(member, classmethod)
        called = signature(getattr(kind, name)) if is_method and name not in PROTOCOLS else ""
        yield f"    {name}{called}"


def command_lines(command):
    yield f"hitmiss {command.name}" if command is not main else "hitmiss"
    for p in sorted(
        command.params, key=lambda p: p.opts[-1] if isinstance(p, click.Option) else ""
    ):
        if isinstance(p, click.Argument):
            yield f"    {p.metavar}"
            continue
        value = "|".join(p.type.choices) if isinstance(p.type, click.Choice) else "VALUE"
        words = [*p.opts, *p.secondary_opts, *[value] * (not p.is_flag)]
        yield "    " + " ".join(words + ["(repeatable)"] * p.multiple + ["(required)"] * p.required)


def key_paths(content, above=""):
    if isinstance(content, list) and content and isinstance(content[0], dict):
        yield from key_paths(content[0], f"{above}[]")
    elif isinstance(content, dict) and list(content) == ["estimate", "low", "high"]:
        yield f"    {above}: estimate, low, high"
    elif isinstance(content, dict):
        for key, value in content.items():
            yield from key_paths(value, f"{above}.{key}" if above else key)
    else:
        yield f"    {above}"


def pickled_names(thing):
    names = set()

    class Recorder(pickle.Unpickler):
        def find_class(self, module, name):
            names.add(f"{module}.{name}")
            return super().find_class(module, name)

    Recorder(io.BytesIO(pickle.dumps(thing))).load()
    return sorted(name for name in names if name.startswith("hitmiss"))


def surface():
    objects = samples()
    cm, both = objects[hm.ConfusionMatrix], objects[hm.Comparison]
    for module in MODULES:
        yield f"module {module.__name__}: {', '.join(public(dir(module)))}"
        for thing in (getattr(module, name) for name in sorted(module.__all__)):
            if inspect.isclass(thing):
                yield from class_lines(thing, objects[thing])
            else:
                yield f"def {full_name(thing)}{signature(thing)}"
        yield ""
    for command in (main, *main.commands.values()):
        yield from command_lines(command)
    results = {
        "ConfusionMatrix.report().to_dict()": cm.report().to_dict(),
        "Comparison.report().to_dict()": both.report().to_dict(),
        "Values.report().to_dict()": objects[hm.Values].report().to_dict(),
        "Probabilities.report().to_dict()": objects[hm.Probabilities]
        .report(choose_threshold="f1")
        .to_dict(),
        "Multilabel.report().to_dict()": objects[hm.Multilabel].report().to_dict(),
        "Spans.report().to_dict()": objects[hm.Spans].report().to_dict(),
        "Interval.to_dict()": objects[hm.Interval].to_dict(),
        "Difference.to_dict()": objects[hm.Difference].to_dict(),
        "ConfusionMatrix.top_confusions()[0]": cm.top_confusions()[0]._asdict(),
        "build_info()": hm.build_info(),
    }
    yield ""
    for title, content in results.items():
        yield f"keys of {title}"
        yield from key_paths(content)
    yield "\nnames in pickles"
    kept = [sample for kind, sample in objects.items() if kind is not hm.Report]
    yield from (f"    {name}" for name in pickled_names([*kept, cm.top_confusions()]))


if __name__ == "__main__":
    print("\n".join(surface()))
