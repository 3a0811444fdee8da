"""The report of `motif`."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

import numpy as np
from matplotlib.ticker import MaxNLocator

from genesift.errors import and_list, counted
from genesift.motif.known import JASPAR
from genesift.motif.result import MATCH_LEVEL, Motif, MotifResult, percent
from genesift.report import methods
from genesift.report.commands import describe
from genesift.report.content import Chart, Numbered, Report, Table
from genesift.report.plotting.labels import key
from genesift.report.plotting.logo import Counts, logo
from genesift.report.plotting.sheet import BLUE, ORANGE, SMALL, Sheet

_MAX_LOGOS = 12
_MAX_HISTOGRAMS = 6
_TITLES = {"by_cluster": "Clusters", "motifs": "Motifs", "sites": "Sites"}


@describe.register
def report(result: MotifResult) -> Report:
    """Logos, the known motifs that are like them, and where the sites lie."""
    motifs, tables = dict(enumerate(result.motifs, 1)), result.tables()
    # Nearly every cluster has a weak motif, and those would bury the others.
    significant = {rank: motif for rank, motif in motifs.items() if motif.significant}
    listed = significant if significant and len(result.clusters) > 1 else motifs
    first = dict(list(listed.items())[:_MAX_LOGOS])
    named = {rank: motif for rank, motif in first.items() if motif.known}
    others = "controls" if result.parameters.get("controls") else "shuffles"
    known = Chart(
        "known",
        "Known motifs",
        f"Each motif above its best matches in {result.parameters['known']}, column by column. "
        "A p-value allows for the whole collection. Factors of one family share a motif, so a name "
        "points to the family.",
        partial(_known, motifs=named),
    )
    charts = [
        Chart(
            "logos",
            "Motifs" if first == listed else f"The first {len(first)} motifs",
            "A column's height is its information, against equal shares of the four letters and "
            "with no correction for few sites.",
            partial(logos, motifs=first, others=others),
        ),
        *[known] * bool(named),
        Chart(
            "positions",
            "Site positions",
            "Where the middle of each site lies in its sequence"
            + f", for the first {_MAX_HISTOGRAMS} motifs" * (len(first) > _MAX_HISTOGRAMS)
            + (". The two strands are stacked." if result.both_strands else "."),
            partial(_positions, result, list(first.values())[:_MAX_HISTOGRAMS]),
        ),
    ]
    one = Numbered(len(motifs), lambda sheet, rank: logos(sheet, {rank: motifs[rank]}, others))
    return Report(
        title="Motifs",
        charts=charts if motifs else [],
        tables=[
            Table(name, title, tables[name]) for name, title in _TITLES.items() if name in tables
        ],
        methods=_methods(result),
        numbered={"logo": one},
    )


def logo_chart(motif: Motif) -> Chart:
    """The logo of a motif on its own, which has no rank."""
    return Chart(
        "logo",
        "Logo",
        "",
        partial(logos, motifs={0: motif}, others="controls" if motif.enrichment else "shuffles"),
    )


def logos(sheet: Sheet, motifs: Mapping[int, Motif], others: str) -> None:
    """A row for each motif, by its rank: the logo, and for DNA its reverse complement."""
    widest = max(motif.width for motif in motifs.values())
    step = min(0.2, 3.1 / widest)
    for row, (rank, motif) in enumerate(motifs.items()):
        strands = [motif.counts, *[motif.counts[::-1, ::-1]] * (motif.alphabet == "ACGT")]
        for column, counts in enumerate(strands):
            left = column * (max(step * widest, 2.9) + 0.4)
            axes = sheet.panel(step * motif.width, 0.62, left, 1.25 * row)
            logo(axes, counts, motif.alphabet)
            if column:
                axes.set_title("Reverse complement", size=SMALL)
            else:
                axes.set_title(_heading(rank, motif, others), size=SMALL)
                axes.set_ylabel("Bits")
            if row == len(motifs) - 1:
                axes.set_xlabel("Position")


def _heading(rank: int, motif: Motif, others: str) -> str:
    weak = ", not significant" * (motif.significant is False)
    facts = f"{counted(len(motif.sites), 'site')}, score {motif.score:.1f}{weak}"
    if motif.background_share is None:
        return f"{_label(rank, motif)} {facts}".strip()
    shares = (
        f"In {percent(motif.share)} of sequences and {percent(motif.background_share)} of {others}"
    )
    return f"{_label(rank, motif)} {facts}\n{shares}".strip()


def _label(rank: int, motif: Motif) -> str:
    cluster = f"Cluster {motif.cluster}" if motif.cluster else ""
    name = ", ".join(filter(None, [cluster, *(f"like {name[:20]}" for name in motif.known[:1])]))
    return f"{rank}." * bool(rank) + f" {name[:1].upper()}{name[1:]}:" * bool(name)


def _known(sheet: Sheet, motifs: Mapping[int, Motif]) -> None:
    """Two columns of stacks: a motif, and under it each significant match at its offset."""
    tops = [0.0, 0.0]
    for rank, motif in motifs.items():
        rows: list[tuple[str, int, Counts]] = [
            (f"Motif {_label(rank, motif)[:-1]}", 0, motif.counts)
        ]
        rows += [
            (
                f"{match.name[:25]} ({match.id[:15]}, {match.strand}), p = {match.p_value:.1g}",
                match.offset,
                match.counts,
            )
            for match in motif.matches
            if match.p_value <= MATCH_LEVEL
        ]
        first = min(offset for _, offset, _ in rows)
        width = max(offset + len(counts) for _, offset, counts in rows) - first
        side = int(tops[1] < tops[0])
        for row, (title, offset, counts) in enumerate(rows):
            axes = sheet.panel(min(0.18 * width, 2.9), 0.42, 3.4 * side, tops[side] + 0.66 * row)
            logo(axes, counts, motif.alphabet)
            axes.set(
                xlim=(first - offset + 0.4, first - offset + width + 0.6), xticks=[], yticks=[0, 2]
            )
            axes.set_title(title, size=SMALL, pad=3, weight="normal" if row else "bold")
            axes.set_ylabel("Bits")
        tops[side] += 0.66 * len(rows) + 0.2


def _positions(result: MotifResult, motifs: list[Motif], sheet: Sheet) -> None:
    lengths = result.lengths
    # A few promoters are cut short by the ends of chromosomes.
    is_even = (lengths == lengths.max()).mean() > 0.95
    edges = np.linspace(0, lengths.max() if is_even else 100, 21)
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
    credit = " (Rauluseviciute et al. 2024)" * str(used["known"]).startswith(JASPAR)
    drawn = (
        f"Motifs were compared with {used['known']}{credit} by the Euclidean distance between "
        "columns, with p-values after Tomtom (Gupta et al. 2007) for the whole collection. "
        * bool(used["known"])
        + f"Logos follow {methods.SCHNEIDER}."
    )
    if used["method"] == "simple-consensus":
        shares = zip(result.alphabet, result.background, strict=True)
        return methods.paragraph(
            f"{searched} by SIMPLE_CONSENSUS, which aligns one word of {used['width']} letters "
            f"from each sequence in turn and keeps the best {counted(used['beam'], 'alignment')}.",
            "The score is the information content against a background of "
            f"{and_list(f'{share:.3g} {letter}' for letter, share in shares)}. Significance "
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
        "The score is the log odds that a motif is enriched over "
        f"{counted(used['controls'], 'control sequence')}, allowing for the search."
        if used["controls"]
        else "The score is a lower bound on the natural log of the Bayes factor.",
        f"Each of {len(result.clusters):,} clusters was searched on its own."
        if len(result.clusters) > 1
        else None,
        f"A significant motif needed at least {used['threshold']:.3g}.",
        f"It also had to outscore {counted(used['shuffles'], 'shuffle')} of the sequences."
        if used["shuffles"]
        else None,
        drawn,
    )
