"""Write digits.csv: two models' predictions on the held-out half of scikit-learn's digits."""

import csv
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def main() -> None:
    images, digits = load_digits(return_X_y=True)
    train, test = train_test_split(
        np.arange(len(digits)), test_size=0.5, stratify=digits, random_state=0
    )
    test.sort()
    models = {
        "logistic": make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
        "naive_bayes": GaussianNB(),
    }
    predictions = [
        model.fit(images[train], digits[train]).predict(images[test]) for model in models.values()
    ]
    with Path(__file__).with_name("digits.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["id", "digit", *models])
        writer.writerows(zip(test, digits[test], *predictions, strict=True))


if __name__ == "__main__":
    main()
