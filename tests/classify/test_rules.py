import numpy as np
import pytest
from sklearn.metrics import log_loss

from genesift._classifiers.rules import CLASSIFIERS, CellVote, Dlda, GolubVote, margins
from genesift._runtime.compute import Compute
from genesift.classify.calibration import fit_sharpness, probabilities
from genesift.matrix import labelled
from genesift.pairs import best_pairs
from oracles.classifiers import cell_vote, dlda_distances, golub_votes, planted


def study(sizes, missing=0.0, **options):
    """A small training table, its design, and new samples with missing values."""
    matrix, design = labelled(*planted(sizes, 14, missing=missing, **options))
    return matrix, design, planted(sizes, 14, seed=99, missing=0.1)[0].to_numpy()


@pytest.mark.parametrize("sizes", [(12, 7), (8, 9, 7)])
@pytest.mark.parametrize("missing", [0, 0.1])
def test_dlda_matches_the_oracle(sizes, missing):
    matrix, design, new = study(sizes, missing)
    expected = np.array([dlda_distances(matrix.values, design.classes.codes, row) for row in new])
    rule = Dlda.fit(matrix, design, Compute())
    np.testing.assert_allclose(rule.scores(new), -expected / 2)
    mean_squares = expected.min(axis=1) / np.isfinite(new).sum(axis=1)
    np.testing.assert_allclose(rule.distances(new), np.sqrt(mean_squares))


@pytest.mark.parametrize("missing", [0, 0.1])
def test_golubs_vote_matches_the_oracle(missing):
    matrix, design, new = study((12, 7), missing)
    votes = [np.array(golub_votes(matrix.values, design.classes.codes, row)) for row in new]
    rule = GolubVote.fit(matrix, design, Compute())
    np.testing.assert_allclose(rule.scores(new), [[v.sum(), -v.sum()] for v in votes])
    np.testing.assert_allclose(rule.strengths(new), [abs(v.sum()) / abs(v).sum() for v in votes])


def test_with_more_classes_golubs_score_is_the_worst_contest():
    matrix, design, new = study((8, 9, 7))
    contests = [
        [
            min(
                sum(golub_votes(matrix.values, design.classes.codes, row, a, b))
                for b in {0, 1, 2} - {a}
            )
            for a in range(3)
        ]
        for row in new
    ]
    np.testing.assert_allclose(GolubVote.fit(matrix, design, Compute()).scores(new), contests)


def test_cell_votes_match_the_oracle(simd_level):
    matrix, design, new = study((14, 11))
    best = best_pairs(matrix, design, Compute(), top=25)
    scores = CellVote.fit(matrix, design, Compute()).scores(new)
    expected = [cell_vote(matrix.values, design.classes.codes, row, best) for row in new]
    np.testing.assert_allclose(scores[:, 0] - scores[:, 1], expected, atol=1e-12)


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_samples_scores_are_the_same_bits_alone_and_in_any_layout(name):
    matrix, design, new = study((8, 9, 7), missing=0.1)
    rule = CLASSIFIERS[name].rule.fit(matrix, design, Compute())
    alone = np.vstack([rule.scores(row[None]) for row in new])
    np.testing.assert_array_equal(rule.scores(np.ascontiguousarray(new)), alone)
    np.testing.assert_array_equal(rule.scores(np.asfortranarray(new)), alone)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["lda", "dlda", "golub", "mixture"])
def test_genes_without_spread_or_values_do_no_harm(name):
    X, y = planted((6, 6), 8, shift=0)
    X["perfect"] = np.where(y == "c0", 0.1, 3.7)
    X["constant"], X["empty"] = 0.1, np.nan
    X["one class only"] = np.where(y == "c0", X["g00000"], np.nan)
    matrix, design = labelled(X, y)
    scores = (
        CLASSIFIERS[name]
        .rule.fit(matrix, design, Compute())
        .scores(np.nan_to_num(matrix.values) + 0.01)
    )
    assert np.isfinite(scores).all()
    np.testing.assert_array_equal(scores.argmax(axis=1), design.classes.codes)


def test_margins_are_over_the_best_rival():
    np.testing.assert_array_equal(
        margins(np.array([[1.0, 5, 3], [2, 2, 0]])), [[-4, 2, -2], [0, 0, -2]]
    )


@pytest.mark.parametrize("classes", [2, 4])
def test_calibration_undoes_exaggerated_scores(classes):
    rng = np.random.default_rng(0)
    honest = rng.normal(size=(20_000, classes))
    truth = (honest + rng.gumbel(size=honest.shape)).argmax(axis=1).astype(np.uint8)
    sharpness = fit_sharpness(40 * honest, truth, len(truth))
    assert sharpness == pytest.approx(1 / 40, rel=0.05)
    losses = [log_loss(truth, probabilities(40 * honest * sharpness * f)) for f in (0.9, 1, 1.1)]
    assert np.argmin(losses) == 1


def test_calibration_promises_no_certainty_from_few_samples_and_nothing_from_bad_scores():
    truth = np.array([0, 1] * 5, np.uint8)
    perfect = 1000.0 * np.eye(2)[truth]
    confidence = probabilities(perfect * fit_sharpness(perfect, truth, 10)).max(axis=1)
    np.testing.assert_allclose(confidence, 11 / 12, rtol=1e-5)
    assert fit_sharpness(-perfect, truth, 10) == 0
    assert fit_sharpness(0 * perfect, truth, 10) == 0
