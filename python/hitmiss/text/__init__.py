"""Text baselines: a unigram model, naive Bayes and a bag-of-words logistic classifier.

>>> from hitmiss.text import NaiveBayes
>>> model = NaiveBayes().fit(["win cash now", "lunch at noon"], ["spam", "ham"])
>>> model.predict(["cash prize"]).tolist()
['spam']
"""

from hitmiss.text._documents import TokenIds
from hitmiss.text._generative import NaiveBayes, UnigramModel
from hitmiss.text._logistic import LogisticClassifier
from hitmiss.text._tokenizer import Tokenizer

__all__ = ["LogisticClassifier", "NaiveBayes", "TokenIds", "Tokenizer", "UnigramModel"]
