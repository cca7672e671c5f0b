"""Refuses scores that can be counted, but hardly are what the options say."""

from hitmiss._errors import InputError, option
from hitmiss._native import TaskState
from hitmiss._stats.classes import SCORE_OF
from hitmiss._tasks.probabilities.scoring import ProbabilityScoring

# So many logits hardly all lie between 0 and 1.
_MANY_ROWS = 20
_NO_OPTIONS = ProbabilityScoring.checked({}).packed


def refuse_misnamed(state: TaskState, system: int, name: str) -> None:
    """A lone column that is named for the negative class, and that ranks its rows higher."""
    if not (named := SCORE_OF.fullmatch(name)):
        return
    view = state.view(system, system)
    if view.n_columns != 1 or view.is_multilabel or not all(view.supports()):
        return
    negative, positive = view.labels()
    if str(negative).casefold() != named[1].casefold():
        return
    if not view.keeps_scores or view.score("roc_auc", _NO_OPTIONS) < 0.5:
        raise InputError(
            f"{name!r} is named for the class {negative!r}, but the positive one is {positive!r}",
            f"give {option('pos_label', negative)}, or the positive class's column. If that is "
            "this one, rename it",
        )


def refuse_false_logits(state: TaskState, system: int) -> None:
    if not (state.n_rows >= _MANY_ROWS and "logits" in state.rules()):
        return
    view = state.view(system, system)
    if (view.n_columns == 1 or view.is_multilabel) and view.look_like_probabilities():
        raise InputError(
            f"{option('logits', True)} was given, but every score lies between 0 and 1",
            "leave it out. If they are logits all the same, give their sigmoid",
        )
