"""`find_pairs` and its result."""

from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import pandas as pd

from genesift import notes
from genesift._options import PAIR_PERMUTATIONS, SEED, TOP_PAIRS, StateScheme
from genesift._runtime.checks import whole_number
from genesift._runtime.compute import Compute
from genesift._runtime.progress import Progress
from genesift._stats.significance import P_LEVEL, family_wise
from genesift.errors import counted, option_name
from genesift.matrix import Labels, Matrix, Table, labelled
from genesift.pairs.scan import MAX_PERMUTATIONS, BestPairs, Scan, best_score
from genesift.preprocess import PreprocessOptions, fit_steps
from genesift.result import Result, left_out_table, with_descriptions

MIN_TO_REACH_LEVEL = 19


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class PairsResult(Result):
    """The best pairs of genes.

    Attributes:
        pairs: `rank`, `gene_a`, `gene_b`, `score`, the family-wise `p_value`, the `states` that
            gave the score, and their cuts: `a_lower`, `a_upper`, `b_lower` and `b_upper`. A median
            split has no upper cut. The genes' descriptions follow, if the table has any.
        null: The `best_score` of each `permutation`.
        values: Samples × the genes in `pairs`, preprocessed, on the scale of the cuts.
        labels: The class of each of those samples.
    """

    pairs: pd.DataFrame
    null: pd.DataFrame
    values: pd.DataFrame
    labels: "pd.Series[Any]"

    def tables(self) -> dict[str, pd.DataFrame]:
        """`pairs`, and `null` if there were permutations."""
        return {"pairs": self.pairs, **({"null": self.null} if len(self.null) else {})}

    def finding(self) -> str:
        """The best pair, and how many beat shuffled labels."""
        best = next(self.pairs.itertuples())
        lead = (
            f"The best of {counted(self.parameters['pairs_scanned'], 'pair')} is {best.gene_a} "
            f"with {best.gene_b} (score {best.score:.1f}"
        )
        if not len(self.null):
            return f"{lead}). Without permutations, it is not known whether that beats chance."
        lead += f", p = {best.p_value:.2g})."
        if len(self.null) < MIN_TO_REACH_LEVEL:
            return f"{lead} There were too few permutations for a p-value to reach {P_LEVEL}."
        significant = int((self.pairs["p_value"] <= P_LEVEL).sum())
        if not significant:
            return f"{lead} No pair is significant: shuffled labels give scores as high."
        more = significant == len(self.pairs) < self.parameters["pairs_scanned"]
        return (
            f"{lead} {'At least ' if more else ''}{counted(significant, 'pair is', 'pairs are')} "
            f"significant (family-wise p ≤ {P_LEVEL})."
        )


def find_pairs(
    X: Table,
    y: Labels,
    *,
    permutations: int = PAIR_PERMUTATIONS,
    top: int = TOP_PAIRS,
    states: StateScheme = "auto",
    offset: float | None = None,
    seed: int = SEED,
    threads: int | None = None,
    progress: Progress = None,
    executor: Executor | None = None,
    **preprocessing: Unpack[PreprocessOptions],
) -> PairsResult:
    """Scan every pair of genes for what the two say about the classes only together.

    A pair's gain is its chi-square against the classes, less those of its two genes. Its score is
    the larger of the gain on the median split and the gain on three states less `offset`.

    Args:
        X: Samples × genes. A missing cell takes its gene's median.
        y: The class of each sample.
        permutations: How many label permutations give the p-values; 0 leaves them empty.
        top: How many pairs to list.
        states: How three states are cut: "auto", "kmeans", "tertiles" or "given"; "median" leaves
            only the median split.
        offset: What a three-state gain loses. By default, what balances the two by chance.
        seed: The seed of the permutations.
        threads: The number of threads; by default, all that this process may use.
        progress: True, or a function of the steps done and the steps in all.
        executor: Runs the permutations elsewhere, with the same result.
        **preprocessing: The transform and filters; see `PreprocessOptions`.

    Examples:
        >>> import numpy as np
        >>> import genesift as gs
        >>> X = np.random.default_rng(0).normal(size=(100, 50))
        >>> best = gs.find_pairs(X, (X[:, 3] > 0) != (X[:, 7] > 0)).pairs
        >>> best.loc[0, ["gene_a", "gene_b"]].astype(int).tolist()
        [3, 7]
    """
    permutations = whole_number("permutations", permutations, most=MAX_PERMUTATIONS)
    top, compute = whole_number("top", top, 1), Compute(seed, threads, progress, executor)
    with notes.collect() as messages:
        matrix, design = labelled(X, y)
        steps, matrix = fit_steps(matrix, preprocessing)
        scan = Scan.prepare(matrix, design, compute, states, offset)
        flat = matrix.genes.delete(scan.columns)
        if len(flat):
            notes.note(f"Left out {counted(len(flat), 'gene')} with one state in all samples.")
        if 0 < permutations < MIN_TO_REACH_LEVEL:
            notes.warn(
                f"With {option_name('permutations', permutations)}, no p-value can reach "
                f"{P_LEVEL}; that takes {MIN_TO_REACH_LEVEL}."
            )
        best = scan.best(top, compute)
        null = np.array(list(scan.permuted(best_score, permutations, compute)))
    pairs = _pair_table(matrix, best)
    pairs.insert(4, "p_value", family_wise(best.scores, null))
    return PairsResult(
        pairs=pairs,
        null=pd.DataFrame({"permutation": np.arange(permutations) + 1, "best_score": null}),
        values=matrix.take(genes=np.unique(best.genes)).to_frame().copy(),
        labels=design.classes.as_series(matrix.samples),
        parameters={
            **steps.parameters,
            "genes": len(scan.columns),
            "samples": len(matrix.samples),
            "pairs_scanned": scan.pair_count,
            "states": scan.scheme,
            "offset": scan.genes.offset,
            "permutations": permutations,
            "top": top,
            "seed": compute.seed,
        },
        notes=tuple(messages),
        left_out=left_out_table({**steps.left_out, **dict.fromkeys(flat, "constant")}),
    )


def _pair_table(matrix: Matrix, best: BestPairs) -> pd.DataFrame:
    table = pd.DataFrame(
        {
            "rank": np.arange(len(best.scores)) + 1,
            "gene_a": matrix.genes[best.genes[:, 0]],
            "gene_b": matrix.genes[best.genes[:, 1]],
            "score": best.scores,
            "states": best.schemes,
        }
    )
    for side, cuts in zip("ab", best.cuts, strict=True):
        for name, cut in (("lower", cuts.lower), ("upper", cuts.upper)):
            table[f"{side}_{name}"] = np.where(cut < np.finfo(np.float64).max, cut, np.nan)
    for side in "ab":
        table = with_descriptions(table, f"gene_{side}", matrix.descriptions, f"description_{side}")
    return table
