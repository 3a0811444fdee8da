"""Lloyd's algorithm, with every distance computed and exact means."""

from fractions import Fraction

import numpy as np


def squared_distances(rows, centres):
    return np.nansum((rows[:, None, :] - centres[None, :, :]) ** 2, axis=2)


def means(rows, labels, centres):
    centres = centres.copy()
    for cluster, column in np.ndindex(centres.shape):
        values = rows[labels == cluster, column]
        values = values[~np.isnan(values)].tolist()
        if values:
            centres[cluster, column] = sum(map(Fraction, values)) / len(values)
    return centres


def lloyd(rows, centres, max_iter=1000, tol=0.0):
    """The labels from 1, the centres, and the distortion at the start and after each iteration."""
    rows, centres = np.asarray(rows, dtype=float), np.asarray(centres, dtype=float)
    distances = squared_distances(rows, centres)
    distortions = [distances.min(axis=1).mean()]
    for _ in range(max_iter):
        before, centres = centres, means(rows, distances.argmin(axis=1), centres)
        distances = squared_distances(rows, centres)
        distortions.append(distances.min(axis=1).mean())
        if (before == centres).all() or (tol and distortions[-2] - distortions[-1] <= tol):
            break
    return distances.argmin(axis=1) + 1, centres, distortions
