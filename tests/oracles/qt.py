"""QT clustering straight from its definition. A table is a list of rows; NaN is missing."""

from itertools import combinations

import numpy as np
import pandas as pd


def pearson(a, b):
    if a.min() == a.max() or b.min() == b.max():
        return None
    a, b = a.astype(np.longdouble), b.astype(np.longdouble)
    a, b = a - a.mean(), b - b.mean()
    return float((a * b).sum() / np.sqrt((a * a).sum() * (b * b).sum()))


def midranks(values):
    return (values[:, None] > values).sum(axis=1) + (values[:, None] == values).sum(axis=1) / 2


def score(a, b, similarity="pearson", absolute=False, min_overlap=None):
    """The similarity in billionths, or None."""
    shared = ~np.isnan(a) & ~np.isnan(b)
    if shared.sum() < (min_overlap or max(3, -(-len(a) // 2))):
        return None
    a, b = a[shared], b[shared]
    if similarity == "spearman":
        a, b = midranks(a), midranks(b)
    found = [pearson(a, b)]
    if similarity == "jackknife":
        found += [pearson(np.delete(a, k), np.delete(b, k)) for k in range(len(a))]
    if None in found:
        return None
    sign = -1 if absolute and found[0] < 0 else 1
    return round(min(sign * r for r in found) * 1e9)


def scores(table, **measure):
    """Every pair's score, with NaN for none. A row that is left out has none with itself."""
    s = np.full((len(table), len(table)), np.nan)
    for i, a in enumerate(table):
        for j in range(i + 1):
            s[i, j] = s[j, i] = score(a, table[j], **measure)
    return s


def ranks(table):
    order = pd.DataFrame(table).reset_index()
    order = order.sort_values([*range(table.shape[1]), "index"], na_position="last").index
    return np.argsort(order)


def ball(seed, live, s, t, rank):
    members = [seed, *(row for row in live if row != seed and s[seed, row] >= t)]
    return (len(members), s[seed, members[1:]].sum(), -rank[seed]), members


def clique(seed, live, s, t, rank):
    members = [seed]
    hopefuls = np.array([row for row in live if row != seed], dtype=int)
    while len(hopefuls):
        least = s[np.ix_(hopefuls, members)].min(axis=1)
        hopefuls, least = hopefuls[least >= t], least[least >= t]
        if len(hopefuls):
            members.append(hopefuls[np.lexsort((rank[hopefuls], -least))[0]])
            hopefuls = hopefuls[hopefuls != members[-1]]
    pairs = [s[a, b] for a, b in combinations(members, 2)]
    return (len(members), min(pairs, default=0), sum(pairs), -rank[seed]), members


def clusters(table, s, threshold, rule="radius", min_size=2):
    """Each cluster's rows: the centre, then by falling score. Every candidate is made afresh."""
    t, rank = round(threshold * 1e9), ranks(table)
    live = [row for row in range(len(table)) if not np.isnan(s[row, row])]
    candidate = ball if rule == "radius" else clique
    found = []
    while live:
        _, (centre, *rest) = max(candidate(seed, live, s, t, rank) for seed in live)
        if len(rest) + 1 < min_size:
            break
        found.append([centre, *sorted(rest, key=lambda row: (-s[centre, row], rank[row]))])
        live = [row for row in live if row not in found[-1]]
    return found
