"""Classifying samples and finding new classes among them."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count, islice
from typing import Any, Unpack

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genesift import _options, notes
from genesift._runtime.checks import whole_number
from genesift._runtime.compute import Compute
from genesift._runtime.progress import Progress
from genesift._stats.moments import varying
from genesift.annotation import GeneNames, with_gene_names
from genesift.errors import OptionError, counted, listed, option_name
from genesift.matrix import Classes, Floats, Indices, Labels, Table, name_order
from genesift.mixture.agreement import Truth
from genesift.mixture.discovery import Discovery
from genesift.mixture.fit import parameter_table, warn_of_trouble
from genesift.mixture.genes import choose_genes, shortlist
from genesift.mixture.pairing import training_set
from genesift.mixture.prepare import prepare, require_values, without_test_samples
from genesift.mixture.problem import (
    CONSTANT,
    Cells,
    Problem,
    Settings,
    Solution,
    nothing_varies,
)
from genesift.mixture.search import Components, Search, component_range, search
from genesift.mixture.stability import refit_labels, stability
from genesift.preprocess import PreprocessOptions
from genesift.result import left_out_table, with_descriptions


def discover_classes(
    X: Table,
    *,
    train: Table | None = None,
    labels: Labels | None = None,
    components: Components = None,
    top: int | None = None,
    sensitive: bool = False,
    truth: Labels | None = None,
    gene_names: GeneNames | None = None,
    refits: int = _options.REFITS,
    trust_scale: bool = False,
    prior: bool = _options.EM_PRIOR,
    starts: int = _options.EM_STARTS,
    init: _options.Init = _options.INIT,
    max_iter: int = _options.EM_MAX_ITER,
    tol: float = _options.EM_TOL,
    seed: int = _options.SEED,
    threads: int | None = None,
    progress: Progress = None,
    **preprocessing: Unpack[PreprocessOptions],
) -> Discovery:
    """Put samples into known classes, new ones, or both (DNC-MIX).

    Args:
        X: The test samples × genes.
        train: Training samples × genes, on the scale of `X`. Genes match by id.
        labels: The training samples' classes.
        components: The number of classes, known ones included, or several for BIC to choose
            among: "2-5", `(2, 5)` or `range(2, 6)`. By default it tries up to 3 new classes, or
            8 without `train`, and more while the most win. The number of known classes
            classifies only. Without `train`, one class is the answer unless the samples
            divide better than one cloud does.
        top: The number of genes to use: by default 200, or 100 to classify only.
        sensitive: Choose half of the genes by how far the test samples lie from the known
            classes. This finds more new classes, and more false ones.
        truth: The test samples' true classes, to score the result. The fit never sees them.
        gene_names: A file of gene symbols, or the symbols by id.
        refits: The number of refits on part of the data that measure stability; 0 skips them.
        trust_scale: Skip the check that both tables are on one scale.
        prior: Whether to shrink the variances and weights. Without it small classes collapse.
        starts: The number of random starts for each number of classes.
        init: How a random start divides the samples: "hartigan", "kmeans++" or "random".
        max_iter: The most EM iterations of a start.
        tol: Stop when the objective changes by less than this for each sample.
        seed: The seed of the starts and refits.
        threads: The number of threads; by default all that this job may use.
        progress: True to show progress, or a function of the steps done and the steps in all.
        **preprocessing: The transform and filters; see `PreprocessOptions`.

    Examples:
        >>> import genesift as gs
        >>> X = gs.read_expression("examples/golub3051.tsv.gz")
        >>> result = gs.discover_classes(X, components=3, refits=0)
        >>> result.classes["class"].tolist()
        ['new1', 'new2', 'new3']
    """
    with notes.collect() as messages:
        settings = Settings.checked(prior, starts, init, max_iter, tol)
        refits, compute = whole_number("refits", refits, 0, 10**5), Compute(seed, threads, progress)
        given = with_gene_names(X, gene_names)
        known = training_set(train, labels)
        known = known and without_test_samples(*known, given)
        classes = known[1] if known else None
        names, trained = (classes.names, len(classes.codes)) if classes else ((), 0)
        wanted = component_range(components, len(names))
        discover = wanted[-1] > len(names)
        if sensitive and not (known and discover):
            raise OptionError(
                f"{option_name('sensitive')} looks for new classes beside known ones, so it needs "
                f"{option_name('train')} and more {option_name('components')} than known classes."
            )
        if top is None:
            top = _options.DISCOVERY_GENES if discover else _options.CLASSIFICATION_GENES
        top = whole_number("top", top, 1)
        true = None if truth is None else Truth.of(given, truth, names)

        prepared = prepare(given, known, preprocessing, compute, trust_scale=trust_scale)
        matrix = shortlist(prepared.matrix, top)
        chosen = choose_genes(matrix.values, classes, top, discover=discover, sensitive=sensitive)
        if not chosen:
            raise nothing_varies(matrix.source)
        used = matrix.take(genes=np.array(list(chosen)))
        values, genes = used.by_sample(), np.arange(len(chosen))
        require_values(given, values[trained:])

        training = (Cells(values, np.arange(trained), genes), classes) if classes else None
        tested = Cells(values, np.arange(trained, len(values)), genes)
        problem = Problem(tested, training, settings, compute)
        found = search(problem, wanted, compute, extend=components is None)
        best, good = found.best, [found.best, *found.runners_up]
        refitted = refit_labels(values, classes, good, refits, settings, compute)
        every_name = _class_names(names, best.components)
        warn_of_trouble(best, settings)
        _warn_of_batches(best, every_name, len(names), prepared.unlike_in_scale)

    as_given = np.argsort(name_order(given.samples))
    calls = best.labels[as_given]
    stabilities = {
        fit.components: stability(fit, labels) for fit, labels in zip(good, refitted, strict=True)
    }
    stable = stabilities[best.components]
    alternatives = {
        f"classes_{fit.components}": _class_names(names, fit.components)[fit.labels[as_given]]
        for fit in good
    }
    samples = {
        "sample": given.samples,
        "class": every_name[calls],
        "new": calls >= len(names),
        "stability": stable[as_given],
        "posterior": best.posteriors.max(axis=1)[as_given],
    }
    train_samples = known[0].samples if known else given.samples[:0]
    constant = matrix.genes[~varying(matrix.values)].tolist()
    reasons = pd.DataFrame({"gene": used.genes, "chosen_by": list(chosen.values())})
    return Discovery(
        samples=pd.DataFrame(samples | ({"truth": true.names} if true else {})),
        models=_model_table(found, stabilities, true, as_given),
        alternatives=pd.DataFrame({"sample": given.samples, **alternatives}),
        refit_labels={
            fit.components: labels[:, as_given] for fit, labels in zip(good, refitted, strict=True)
        },
        classes=_class_table(best, every_name, classes, stable),
        genes=with_descriptions(reasons, "gene", used.descriptions),
        class_parameters=parameter_table(best.parameters, every_name, used.genes),
        posteriors=pd.DataFrame(best.posteriors[as_given], given.samples, every_name),
        values=pd.DataFrame(values[trained:][as_given], given.samples, used.genes),
        train_values=pd.DataFrame(values[:trained], train_samples, used.genes),
        train_labels=pd.Series(every_name[classes.codes if classes else []], train_samples),
        parameters={
            "components": best.components,
            "class_gap": found.class_gap,
            "one_class_p_value": found.p_value,
            "known_classes": len(names),
            "genes": len(chosen),
            "sensitive": bool(sensitive),
            "refits": refits,
            **vars(settings),
            "seed": compute.seed,
            **prepared.parameters,
        },
        notes=tuple(messages),
        symbols={**known[0].symbols, **given.symbols} if known else given.symbols,
        left_out=left_out_table(prepared.left_out | dict.fromkeys(constant, CONSTANT)),
    )


def _class_names(known: Sequence[Any], components: int) -> pd.Index:
    """The known names, then `new1`, `new2` and so on, but for any that a known class has."""
    unused = (name for number in count(1) if (name := f"new{number}") not in known)
    return pd.Index([*known, *islice(unused, components - len(known))], name="class")


def _warn_of_batches(
    best: Solution, names: pd.Index, known: int, unlike_in_scale: NDArray[np.bool_]
) -> None:
    if known and len(best.labels) > 1 and (best.labels >= known).all():
        notes.warn(
            "No test sample falls in a known class. A batch or platform difference between the "
            "tables does this too: rule it out before believing the new classes."
        )
    off = np.bincount(best.labels, unlike_in_scale, best.components)
    if len(suspect := names[known:][(2 * off > best.sizes)[known:]]):
        notes.warn(
            f"Most samples of {listed(suspect)} differ from the training samples in their level "
            "or spread over all genes: check that they are on the same scale."
        )
    if lone := int((best.sizes[known:] == 1).sum()):
        notes.warn(
            f"{counted(lone, 'new class has', 'new classes have')} only one sample, "
            "which may just be an outlier."
        )


def _model_table(
    found: Search, stabilities: dict[int, Floats], truth: Truth | None, as_given: Indices
) -> pd.DataFrame:
    measures = "components", "bic", "aic", "log_likelihood", "objective", "free_parameters"
    return pd.DataFrame(
        {name: getattr(fit, name) for name in (*measures, "iterations")}
        | {"sizes": " ".join(map(str, fit.sizes)), "chosen": fit is found.best}
        | (truth.score(fit.labels[as_given]) if truth else {})
        | {"stability": np.mean(stabilities.get(fit.components, np.nan))}
        for fit in found.fits
    )


def _class_table(
    best: Solution, names: pd.Index, classes: Classes | None, stable: Floats
) -> pd.DataFrame:
    trained = np.bincount(classes.codes if classes else [], minlength=best.components)
    columns = {
        "class": names,
        "new": trained == 0,
        "training_samples": trained,
        "test_samples": best.sizes,
        "weight": best.parameters.weights,
        "stability": pd.Series(stable).groupby(best.labels).mean().reindex(range(len(names))),
    }
    return pd.DataFrame(columns)
