"""The report of `motif`."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

import numpy as np
from matplotlib.ticker import MaxNLocator

from genesift.errors import counted
from genesift.motif.result import Motif, MotifResult
from genesift.report import methods
from genesift.report.commands import describe
from genesift.report.content import Chart, Numbered, Report, Table
from genesift.report.plotting.labels import key
from genesift.report.plotting.logo import logo
from genesift.report.plotting.sheet import BLUE, ORANGE, SMALL, Sheet

_MAX_LOGOS = 10
_MAX_HISTOGRAMS = 6


@describe.register
def report(result: MotifResult) -> Report:
    """Logos, and where the sites lie."""
    motifs, tables = dict(enumerate(result.motifs, 1)), result.tables()
    first = dict(list(motifs.items())[:_MAX_LOGOS])
    charts = [
        Chart(
            "logos",
            "Motifs" if first == motifs else f"The first {len(first)} motifs",
            "A column's height is its information, against equal shares of the four letters and "
            "with no correction for few sites.",
            partial(logos, motifs=first),
        ),
        Chart(
            "positions",
            "Site positions",
            "Where the middle of each site lies in its sequence"
            + f", for the first {_MAX_HISTOGRAMS} motifs" * (len(motifs) > _MAX_HISTOGRAMS)
            + (". The two strands are stacked." if result.both_strands else "."),
            partial(_positions, result),
        ),
    ]
    one = Numbered(len(motifs), lambda sheet, rank: logos(sheet, {rank: motifs[rank]}))
    return Report(
        title="Motifs",
        charts=charts if motifs else [],
        tables=[Table(name, name.capitalize(), table) for name, table in tables.items()],
        methods=_methods(result),
        numbered={"logo": one},
    )


def logo_chart(motif: Motif) -> Chart:
    """The logo of a motif on its own, which has no rank."""
    return Chart("logo", "Logo", "", partial(logos, motifs={0: motif}))


def logos(sheet: Sheet, motifs: Mapping[int, Motif]) -> None:
    """A row for each motif, by its rank: the logo, and for DNA its reverse complement."""
    widest = max(motif.width for motif in motifs.values())
    step = min(0.2, 3.1 / widest)
    for row, (rank, motif) in enumerate(motifs.items()):
        strands = [motif.counts, *[motif.counts[::-1, ::-1]] * (motif.alphabet == "ACGT")]
        for column, counts in enumerate(strands):
            left = column * (max(step * widest, 2.3) + 0.4)
            axes = sheet.panel(step * motif.width, 0.62, left, 1.15 * row)
            logo(axes, counts, motif.alphabet)
            if column:
                axes.set_title("Reverse complement", size=SMALL)
            else:
                axes.set_title(_heading(rank, motif), size=SMALL)
                axes.set_ylabel("Bits")
            if row == len(motifs) - 1:
                axes.set_xlabel("Position")


def _heading(rank: int, motif: Motif) -> str:
    weak = ", not significant" * (motif.significant is False)
    number = f"{rank}. " if rank else ""
    return f"{number}{counted(len(motif.sites), 'site')}, score {motif.score:.1f}{weak}"


def _positions(result: MotifResult, sheet: Sheet) -> None:
    motifs, lengths = result.motifs[:_MAX_HISTOGRAMS], result.lengths
    is_even = lengths.nunique() == 1
    edges = np.linspace(0, lengths.iloc[0] if is_even else 100, 21)
    size = (1.75, 1.2) if len(motifs) > 1 else (3, 1.8)
    panels = sheet.grid(len(motifs), size, (0.5, 0.75))
    for rank, (axes, motif) in enumerate(zip(panels, motifs, strict=True), 1):
        sites = motif.sites
        middles = ((sites["start"] + sites["end"]) / 2).to_numpy()
        if not is_even:
            middles = 100 * middles / lengths.loc[sites["sequence"]].to_numpy()
        forward = np.histogram(middles[sites["strand"] == "+"], edges)[0]
        both = axes.stairs(np.histogram(middles, edges)[0], edges, fill=True, color=ORANGE)
        entries = {"+ strand": axes.stairs(forward, edges, fill=True, color=BLUE), "− strand": both}
        axes.set(title=f"Motif {rank}", xlim=(0, edges[-1]))
        axes.set_xlabel("Position (bases)" if is_even else "Position (% of length)")
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5], integer=True))
        axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5], integer=True))
        if axes.get_position().x0 == 0:
            axes.set_ylabel("Sites")
    if result.both_strands:
        key(panels[0], entries, above=0.28)


def _methods(result: MotifResult) -> str:
    used = result.parameters
    strands = "Both strands" if result.both_strands else "The given strands"
    searched = f"{strands} of {counted(used['sequences'], 'sequence')} were searched"
    drawn = f"Logos follow {methods.SCHNEIDER}."
    if used["method"] == "simple-consensus":
        shares = zip(result.alphabet, result.background, strict=True)
        return methods.paragraph(
            f"{searched} by SIMPLE_CONSENSUS, which aligns one word of {used['width']} letters "
            f"from each sequence in turn and keeps the best {counted(used['beam'], 'alignment')}.",
            "The score is the information content against a background of "
            f"{methods.series(f'{share:.3g} {letter}' for letter, share in shares)}. Significance "
            "was not tested.",
            drawn,
        )
    widths = " to ".join(map(str, dict.fromkeys([used["min_width"], used["max_width"]])))
    sites = "zero or one site" if used["model"] == "zoops" else "any number of sites"
    return methods.paragraph(
        f"{searched} for up to {counted(used['motifs'], 'motif')} of {widths} letters by "
        f"expectation maximisation (after {methods.BAILEY}), with {sites} per sequence and a "
        f"Markov background of order {used['background_order']}.",
        "Repeats were masked." if used["mask_repeats"] else None,
        "The score is a lower bound on the natural log of the Bayes factor, and a significant "
        f"motif needed at least {used['threshold']:.3g}.",
        f"It also had to outscore {counted(used['shuffles'], 'shuffle')} of the sequences."
        if used["shuffles"]
        else None,
        f"Motifs were compared with {counted(used['controls'], 'control sequence')}."
        if used["controls"]
        else None,
        drawn,
    )
