"""The tasks, and the ways to find one."""

from typing import Any

from hitmiss._base.checks import check_choice
from hitmiss._errors import InputError, option
from hitmiss._tasks.evaluation import Evaluation
from hitmiss._tasks.labels.matrix import ConfusionMatrix
from hitmiss._tasks.multilabel.multilabel import Multilabel
from hitmiss._tasks.probabilities.probabilities import Probabilities
from hitmiss._tasks.spans.spans import Spans
from hitmiss._tasks.task import Task
from hitmiss._tasks.values.values import Values

#: The public class of each task. The first is the default.
CLASSES: tuple[type[Evaluation], ...] = (ConfusionMatrix, Values, Probabilities, Multilabel, Spans)
TASKS = {kind._task.name: kind._task for kind in CLASSES}
DEFAULT = CLASSES[0]._task


def task_named(name: Any) -> Task:
    check_choice(option("task"), name, TASKS)
    return TASKS[name]


def take_task(options: dict[str, Any]) -> Task:
    """The task that ``task=`` names, or that a keyword such as ``value=`` implies."""
    name = options.pop("task", None)
    for task in TASKS.values():
        if task.pred_flag and options.get(keyword := task.pred_flag.keyword) is not None:
            if name not in (None, task.name):
                fault = f"{option(keyword)} belongs to {option('task', task.name)}"
                raise InputError(fault, f"name the column with {option('pred')}")
            return task
    return DEFAULT if name is None else task_named(name)


def class_for(task: Task) -> type[Evaluation]:
    return next(kind for kind in CLASSES if kind._task is task)
