"""Writes docs/api.md from the docstrings and the commands' help. `make reference` runs it."""

import inspect
import re

import click

import surface

OPERATORS = {
    "__add__": "a + b",
    "__iadd__": "a += b",
    "__radd__": "sum(parts)",
    "__eq__": "a == b",
    "__call__": "a(text)",
    "__getitem__": "a[key]",
    "__iter__": "iter(a)",
    "__len__": "len(a)",
    "__array__": "np.asarray(a)",
}


def one_line(text):
    """As Markdown, in which only code keeps its stars and brackets."""
    parts = re.split(r"(`[^`]*`)", " ".join(text.replace("``", "`").split()))
    return "".join(own if own[:1] == "`" else re.sub(r"[*<\[]", r"\\\g<0>", own) for own in parts)


def described(thing):
    """A docstring's prose and its lists of parameters, without the examples."""
    prose, *sections = re.split(r"\n(\w[\w ]*)\n-{3,}\n", inspect.getdoc(thing) or "")
    yield from map(one_line, prose.partition(">>>")[0].strip().split("\n\n"))
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        if title != "Examples":
            entries = re.findall(r"^(\S.*)((?:\n +.*)*)", body, re.MULTILINE)
            yield "\n".join(
                f"- `{head.partition(' : ')[0]}`: {one_line(text or head.partition(' : ')[2])}"
                for head, text in entries
            )


def class_blocks(kind, sample, owners):
    """`owners` has the first class that showed each method, which the others refer to."""
    yield f"### `{kind.__name__}`"
    if not issubclass(kind, Exception) and kind is not surface.hm.Report:
        yield f"`{kind.__name__}{surface.signature(kind)}`"
    yield from described(kind)
    members, shared = surface.members(kind), {}
    if attributes := surface.public(vars(sample)):
        yield f"Attributes: {', '.join(f'`{name}`' for name in attributes)}."
    if operators := [f"`{OPERATORS[name]}`" for name in members if name in OPERATORS]:
        yield f"Operators: {', '.join(operators)}."
    for name in surface.public(members):
        member = getattr(kind, name)
        if (owner := owners.setdefault(members[name], kind)) is not kind:
            shared.setdefault(owner.__name__, []).append(f"`{name}`")
        elif inspect.isroutine(member) or isinstance(member, property):
            called = "" if isinstance(member, property) else surface.signature(member)
            yield f"#### `{kind.__name__}.{name}{called}`"
            yield from described(member)
    for owner, names in shared.items():
        yield f"As for [`{owner}`](#{owner.lower()}): {', '.join(names)}."


def command_blocks(command, owners):
    yield f"### `hitmiss {command.name}`"
    yield one_line(command.help.split("\n\n")[0])
    context, rows, shared = click.Context(command), [], {}
    for option in command.params:
        if record := isinstance(option, click.Option) and option.get_help_record(context):
            if (owner := owners.setdefault(record, command.name)) == command.name:
                rows.append(f"- `{record[0]}`: {one_line(record[1])}")
            else:
                shared.setdefault(owner, []).append(f"`{option.opts[-1]}`")
    yield "\n".join(rows)
    for owner, flags in shared.items():
        yield f"As for `{owner}`: {', '.join(flags)}."


def blocks():
    yield "# Reference"
    yield (
        "This page is generated from the code. It lists every public name and flag, and anything "
        "else is private. `help()` adds an example to each. `hitmiss.__version__` is the release."
    )
    samples, owners = surface.samples(), {}
    first = ["ConfusionMatrix", "Probabilities", "Multilabel", "Spans", "Values", "Comparison"]
    for module in surface.MODULES:
        yield f"## `{module.__name__}`"
        for name in dict.fromkeys([*first * (module is surface.hm), *sorted(module.__all__)]):
            if inspect.isclass(thing := getattr(module, name)):
                yield from class_blocks(thing, samples[thing], owners)
            else:
                yield from (f"### `{name}{surface.signature(thing)}`", *described(thing))
    yield "## Commands"
    for name in dict.fromkeys(["report", "compare", *sorted(surface.main.commands)]):
        yield from command_blocks(surface.main.commands[name], owners)


def reference():
    return "\n\n".join(filter(None, blocks())) + "\n"


if __name__ == "__main__":
    print(reference(), end="")
