"""SIMPLE_CONSENSUS as it is defined, and sequences whose motifs are known."""

import math
from itertools import pairwise

import numpy as np

IUPAC = {"R": "AG", "Y": "CT", "S": "CG", "W": "AT", "K": "GT", "M": "AC", "N": "ACGT", "U": "T"}


def reverse_complement(sequence):
    return sequence.translate(str.maketrans("ACGTacgt", "TGCAtgca"))[::-1]


def information(words, background):
    """In units of 1e-12 bits, each term rounded."""
    total = 0
    for column in zip(*words, strict=True):
        for letter, expected in zip("ACGT", background, strict=True):
            if share := column.count(letter) / len(column):
                total += round(share * math.log2(share / expected) * 1e12)
    return total


def simple_consensus(
    sequences, width, keep, background=(0.35, 0.15, 0.15, 0.35), both_strands=False
):
    """(bits, starts, strands) of each kept alignment, by scoring every child from scratch."""

    def windows(sequence, strands):
        for start in range(len(sequence) - width + 1):
            word = sequence[start : start + width].upper()
            if set(word) <= set("ACGT"):
                for strand in strands:
                    yield start, strand, word if strand == "+" else reverse_complement(word)

    def score(sites):
        return information([word for _, _, word in sites], background)

    kept = [[site] for site in windows(sequences[0], "+")]
    for sequence in sequences[1:]:
        sites = list(windows(sequence, "+-" if both_strands else "+"))
        children = [[*parent, site] for parent in kept for site in sites]
        kept = sorted(children, key=score, reverse=True)[:keep]
    return [(score(sites) / 1e12, [s[0] for s in sites], [s[1] for s in sites]) for sites in kept]


def frequencies(pattern):
    allowed = np.array([[base in IUPAC.get(code, code) for base in "ACGT"] for code in pattern])
    return allowed / allowed.sum(axis=1, keepdims=True)


def planted(pattern, *, count, length, seed=0, gc=0.5, noise=0.05, share=1.0, each=1):
    """Random sequences, and the (sequence, start) of each site put in the first `share` of them.

    A site's letter is another base with probability `noise`. A pattern with U gives RNA, whose
    sites lie on one strand.
    """
    generator = np.random.default_rng(seed)
    shares = np.array([1 - gc, gc, gc, 1 - gc]) / 2
    codes = generator.choice(4, (count, length), p=shares).astype(np.uint8)
    columns = frequencies(pattern) * shares
    columns = (columns / columns.sum(axis=1, keepdims=True)).cumsum(axis=1)
    width, stretch, sites = len(pattern), length // each, []
    for sequence in range(round(count * share)):
        for part in range(each):
            site = (generator.random((width, 1)) > columns[:, :3]).sum(axis=1)
            changed = generator.random(width) < noise
            site = (site + changed * generator.integers(1, 4, width)) % 4
            if "U" not in pattern and generator.random() < 0.5:
                site = 3 - site[::-1]
            start = part * stretch + int(generator.integers(stretch - width + 1))
            codes[sequence, start : start + width] = site
            sites.append((sequence, start))
    letters = np.frombuffer(b"ACGU" if "U" in pattern else b"ACGT", np.uint8)
    return [row.tobytes().decode() for row in letters[codes]], sites


def dinucleotide_shuffle(sequence, generator):
    """A random sequence with the same pairs: shuffle each letter's exits until all get used."""
    sequence = sequence.upper()
    while True:
        exits = {letter: [] for letter in sequence}
        for letter, following in pairwise(sequence):
            exits[letter].append(following)
        for followers in exits.values():
            generator.shuffle(followers)
        walk = [sequence[0]]
        while exits[walk[-1]]:
            walk.append(exits[walk[-1]].pop())
        if len(walk) == len(sequence):
            return "".join(walk)


def with_repeats(sequences, share=0.2, seed=0):
    """Writes into some sequences a piece of one element, changed as much as copies of Alu are."""
    generator = np.random.default_rng(seed)
    element = generator.choice(list("ACGT"), 280, p=[0.2, 0.3, 0.3, 0.2])
    sequences = list(sequences)
    for at in generator.permutation(len(sequences))[: round(share * len(sequences))]:
        changed = np.where(generator.random(280) < 0.16, generator.permutation(element), element)
        copy = "".join(np.repeat(changed, generator.choice(3, 280, p=[0.01, 0.98, 0.01])))
        copy = reverse_complement(copy) if generator.random() < 0.5 else copy
        host = sequences[at]
        start = generator.integers(60 - len(copy), len(host) - 60)
        sequences[at] = (
            host[: max(start, 0)] + copy[max(-start, 0) :] + host[max(start + len(copy), 0) :]
        )[: len(host)]
    return sequences


def best_alignment(query, known, medians):
    """The best score, offset and strand of a known motif, by Tomtom's complete score."""
    query, known = (each / each.sum(axis=1, keepdims=True) for each in (query, known))
    return max(
        (
            sum(
                medians[offset + at] - np.linalg.norm(query[offset + at] - column)
                for at, column in enumerate(strand)
                if 0 <= offset + at < len(query)
            ),
            offset,
            sign,
        )
        for sign, strand in (("+", known), ("-", known[::-1, ::-1]))
        for offset in range(1 - len(known), len(query))
    )
