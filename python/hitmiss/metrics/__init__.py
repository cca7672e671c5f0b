"""scikit-learn's classification metrics, with the same arguments and results.

>>> from hitmiss.metrics import f1_score
>>> f1_score([0, 1, 1, 1], [0, 1, 0, 0])
0.5
"""

from hitmiss._base.naming import claim as _claim
from hitmiss.metrics._curves import auc, det_curve, precision_recall_curve, roc_curve
from hitmiss.metrics._losses import brier_score_loss, log_loss
from hitmiss.metrics._matrices import confusion_matrix, multilabel_confusion_matrix
from hitmiss.metrics._overall import (
    accuracy_score,
    balanced_accuracy_score,
    cohen_kappa_score,
    hamming_loss,
    matthews_corrcoef,
    zero_one_loss,
)
from hitmiss.metrics._per_class import (
    f1_score,
    fbeta_score,
    jaccard_score,
    precision_recall_fscore_support,
    precision_score,
    recall_score,
)
from hitmiss.metrics._ranking import average_precision_score, roc_auc_score, top_k_accuracy_score
from hitmiss.metrics._table import classification_report

__all__ = [
    "accuracy_score",
    "auc",
    "average_precision_score",
    "balanced_accuracy_score",
    "brier_score_loss",
    "classification_report",
    "cohen_kappa_score",
    "confusion_matrix",
    "det_curve",
    "f1_score",
    "fbeta_score",
    "hamming_loss",
    "jaccard_score",
    "log_loss",
    "matthews_corrcoef",
    "multilabel_confusion_matrix",
    "precision_recall_curve",
    "precision_recall_fscore_support",
    "precision_score",
    "recall_score",
    "roc_auc_score",
    "roc_curve",
    "top_k_accuracy_score",
    "zero_one_loss",
]

_claim(globals())
