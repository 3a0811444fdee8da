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
