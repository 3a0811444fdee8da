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
from genesift._stats.maxima import family_wise_with_tail
from genesift._stats.significance import P_LEVEL
from genesift.annotation import GeneNames, with_gene_names
from genesift.errors import counted, option_name
from genesift.matrix import Column, Columns, Design, Labels, Matrix, Table
from genesift.pairs.kernels import MAX_PERMUTATIONS
from genesift.pairs.scan import BestPairs, Scan, best_score
from genesift.pairs.search import MIN_SAMPLES
from genesift.preprocess import PreprocessOptions, fit_steps
from genesift.preprocess.states import NO_CUT, values_to_cut
from genesift.result import Result, left_out_table, with_descriptions

MIN_TO_REACH_LEVEL = 19
PERFECT_PAIR_ODDS = 4
"""About one perfect pair in this many has two genes that say nothing alone."""


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class PairsResult(Result):
    """The best pairs of genes.

    Attributes:
        pairs: `rank`, `gene_a`, `gene_b`, `score`, the family-wise `p_value`, the `states` that
            gave the score, their cuts (`a_lower`, `a_upper`, `b_lower` and `b_upper`) and the
            `gain` on them. A median split has no upper cut. The genes' descriptions follow, if the
            table has any.
        null: The `best_score` of each `permutation`.
        values: Samples × the genes in `pairs`, preprocessed and adjusted, on the scale of the cuts.
        design: The samples as analysed.
        caveat: What the finding says about the normalisation, if anything.
    """

    pairs: pd.DataFrame
    null: pd.DataFrame
    values: pd.DataFrame
    design: Design
    caveat: str | None = None

    @property
    def labels(self) -> "pd.Series[Any]":
        """The class of each sample. A measure is cut into classes numbered from 1."""
        return self.design.classes.as_series(self.design.samples)

    @property
    def significant(self) -> pd.DataFrame:
        """The rows of `pairs` with p ≤ 0.05."""
        return self.pairs[self.pairs["p_value"] <= P_LEVEL]

    def tables(self) -> dict[str, pd.DataFrame]:
        """`pairs`, and `null` if there were permutations."""
        return {"pairs": self.pairs, **({"null": self.null} if len(self.null) else {})}

    def finding(self) -> str:
        """How many pairs beat shuffled labels, and the best of them."""
        samples = f"The analysis is {described}." if (described := self.design.describe()) else None
        return " ".join(filter(None, [self._outcome(), samples, self.caveat]))

    def _outcome(self) -> str:
        best, scanned = next(self.pairs.itertuples()), self.parameters["pairs_scanned"]
        among, significant = counted(scanned, "pair"), len(self.significant)
        names = self.names_of([best.gene_a, best.gene_b])
        leader = f"{' with '.join(names)} (score {best.score:.1f}"
        if not len(self.null):
            return f"The best of {among} is {leader}). Significance was not tested."
        if significant:
            more = "At least " * (significant == len(self.pairs) < scanned)
            return (
                f"{more}{counted(significant, 'pair is', 'pairs are')} significant among "
                f"{scanned:,} (family-wise p ≤ {P_LEVEL}). The best is {leader}, "
                f"p = {best.p_value:.2g})."
            )
        lead = f"No pair is significant among {scanned:,}"
        if self.design.least_p_value > P_LEVEL:
            ways = counted(self.design.shuffles.labellings, "way")
            return f"{lead}, nor could one be: the labels can be arranged in only {ways}."
        if len(self.null) < MIN_TO_REACH_LEVEL:
            return f"{lead}: there were too few permutations for a p-value to reach {P_LEVEL}."
        few = len(self.design.samples) < MIN_SAMPLES[2]
        return f"{lead}: shuffled labels give scores as high." + few * (
            f" With under {MIN_SAMPLES[2]} samples, a real pair can seldom beat them."
        )


def find_pairs(
    X: Table,
    y: Labels,
    *,
    group: Column | None = None,
    adjust: Columns | None = None,
    no_group: bool = False,
    no_adjust: bool = False,
    continuous: bool = False,
    event_column: Column | None = None,
    permutations: int = PAIR_PERMUTATIONS,
    top: int = TOP_PAIRS,
    states: StateScheme = "auto",
    offset: float | None = None,
    gene_names: GeneNames | None = None,
    seed: int = SEED,
    threads: int | None = None,
    progress: Progress = None,
    executor: Executor | None = None,
    **preprocessing: Unpack[PreprocessOptions],
) -> PairsResult:
    """Scan every pair of genes for what the two say about the classes only together.

    A pair's gain is its G² against the classes, less those of its two genes. Its score is the
    larger of the gain on the median split and the gain on three states less `offset`.
    Genotypes have only their own states.

    Args:
        X: Samples × genes.
        y: The class of each sample. A number or a survival time is cut into five classes.
        group: Each sample's patient or other source, as in `select_genes`.
        adjust: The factors or numbers to adjust for, as in `select_genes`.
        no_group: Take no group from the sheet.
        no_adjust: Adjust only for what `adjust` gives.
        continuous: `y` is a number.
        event_column: `y` is a time, and this is 1 for an event and 0 for a censored time.
        permutations: How many label permutations give the p-values; 0 leaves them empty.
        top: How many pairs to list.
        states: How three states are cut: "auto", "kmeans", "tertiles" or "given"; "median" leaves
            only the median split.
        offset: What a three-state gain loses. By default, what balances the two by chance.
        gene_names: A file of gene symbols, or the symbols by id.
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
        raw = with_gene_names(X, gene_names)
        samples, pools, design = Design.of(
            raw,
            y,
            group=group,
            adjust=adjust,
            no_group=no_group,
            no_adjust=no_adjust,
            continuous=continuous,
            event_column=event_column,
        ).pooled()
        steps, matrix = fit_steps(raw, preprocessing, compute, samples=samples, pools=pools)
        values = values_to_cut(matrix, design, compute)
        scan = Scan.prepare(values, design, compute, states, offset)
        flat = matrix.genes.delete(scan.table.columns)
        if len(flat):
            notes.note(f"Left out {counted(len(flat), 'gene')} with one state in all samples.")
        if 0 < permutations < MIN_TO_REACH_LEVEL:
            notes.warn(
                f"With {option_name('permutations', permutations)}, no p-value can reach "
                f"{P_LEVEL}; that takes {MIN_TO_REACH_LEVEL}."
            )
        permutations = design.permutation_count(permutations)
        # A shuffle ends at its first perfect pair, which comes soon if pairs outnumber labellings.
        searched = min(PERFECT_PAIR_ODDS * design.shuffles.labellings / scan.pair_count, 1)
        scan.announce(1 + permutations * searched, compute)
        for_real, for_shuffles = compute.split([1, permutations])
        best = scan.best(top, for_real)
        null = np.array(list(scan.permuted(best_score, permutations, for_shuffles)))
    pairs = _pair_table(matrix, best)
    pairs.insert(4, "p_value", family_wise_with_tail(best.scores, null, design))
    return PairsResult(
        pairs=pairs,
        null=pd.DataFrame({"permutation": np.arange(permutations) + 1, "best_score": null}),
        values=values.take(genes=np.unique(best.genes)).to_frame().copy(),
        design=design,
        symbols=matrix.symbols,
        caveat=steps.caveat(matrix, design),
        parameters={
            **steps.parameters,
            **design.parameters,
            "genes": len(scan.table.columns),
            "samples": len(matrix.samples),
            "pairs_scanned": scan.pair_count,
            "states": scan.table.scheme,
            "offset": scan.offset,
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
            table[f"{side}_{name}"] = np.where(cut < NO_CUT, cut, np.nan)
    table["gain"] = best.gains
    for side in "ab":
        table = with_descriptions(table, f"gene_{side}", matrix.descriptions, f"description_{side}")
    return table
