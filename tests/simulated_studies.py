"""Studies in which patients, batches and covariates move every gene, and the outcome moves none."""

import numpy as np
import pandas as pd

DESIGNS = {
    "Two classes": (),
    "Three classes": ("three",),
    "Pairs": ("pairs",),
    "One to four repeats a patient": ("repeats",),
    "A batch that follows the class": ("batch",),
    "An age that follows the class": ("age",),
    "Batch, age and weight": ("batch", "age", "weight"),
    "Pairs, with a covariate": ("pairs", "age"),
    "Continuous": ("continuous",),
    "Continuous, with batch and age": ("continuous", "batch", "age"),
    "Survival": ("survival",),
    "Survival, with batch and age": ("survival", "batch", "age"),
}


def null_study(design, size, seed, genes=50):
    """Logs, their outcome and the keywords of the design, with `size` samples to a class."""
    rng, parts = np.random.default_rng(seed), DESIGNS[design]
    classes = 3 if "three" in parts else 2
    units = np.arange(classes * size)
    if "repeats" in parts:
        units = units.repeat(rng.integers(1, 5, len(units)))
    y, count = units % classes, len(units)
    X, covariates, options = rng.normal(size=(count, genes)), {}, {}

    def add_effects(columns):
        X[:] += columns @ rng.normal(size=(columns.shape[1], genes))

    if "pairs" in parts or "repeats" in parts:
        options["group"] = units // 2 if "pairs" in parts else units
        add_effects(2 * np.eye(count)[options["group"]])
    if "batch" in parts:
        covariates["batch"] = y ^ (units // 2 % 3 == 0)
        add_effects(np.eye(2)[covariates["batch"]])
    for name in ("age", "weight"):
        if name in parts:
            covariates[name] = y + rng.normal(size=count)
            add_effects(covariates[name][:, None])
    risk = sum(covariates.values(), np.zeros(count)) / 2
    if "continuous" in parts:
        y, options["continuous"] = risk + rng.normal(size=count), True
    if "survival" in parts:
        time, end = rng.exponential(np.exp(-risk)), rng.exponential(3, count)
        y, options["event_column"] = np.minimum(time, end), time <= end
    return X, y, options | {"adjust": pd.DataFrame(covariates)}
