"""Measure a signature's error, train it, save it, and call samples that it has not seen."""

from pathlib import Path

import genesift as gs

HERE = Path(__file__).parent
X = gs.read_expression(HERE / "golub3051.tsv.gz")  # samples × genes
y = gs.read_labels(HERE / "golub3051.labels.tsv", samples=X.index)

new = X.index[::4]
X_train, y_train = X.drop(new), y.drop(new)

validation = gs.validate(X_train, y_train, method=["s2n", "t"], top=[10, 50])
print(validation.summary[["method", "genes", "error", "random_error"]].to_string(index=False))
print(validation.finding())

gs.train_classifier(X_train, y_train, method="s2n", top=50).save("leukemia.json")

calls = gs.load_classifier("leukemia.json").predict(X.loc[new])
calls["diagnosis"] = y[new].to_numpy()
print(calls[["sample", "class", "confidence", "flag", "diagnosis"]].to_string(index=False))
