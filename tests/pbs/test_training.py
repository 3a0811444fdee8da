import math
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import genesift as gs
from genesift.pbs import read_stats, untrained_pbs_code
from oracles import pbs as oracle
from support import EXAMPLES

STATS = EXAMPLES / "small_hmrc.stats"
TABLE = np.loadtxt(STATS)
COUNTS, VECTORS = TABLE[:, 0], TABLE[:, 1:]


def draws(size, d=4, alpha=0.3, seed=0):
    return np.random.default_rng(seed).dirichlet([alpha] * d, size)


@pytest.fixture(scope="module")
def default_code():
    return gs.train_pbs_code(VECTORS, COUNTS, threads=1)


@given(
    d=st.integers(2, 6),
    nrows=st.none() | st.integers(1, 4),
    size=st.integers(1, 400),
    alpha=st.sampled_from([0.02, 0.3, 50]),
    greedy=st.booleans(),
)
def test_an_independent_reader_accepts_a_code_and_recomputes_its_error(
    d, nrows, size, alpha, greedy
):
    vectors = draws(size, d, alpha, seed=size) * 0.9999 + 0.0001 / math.pi / d
    counts = np.random.default_rng(size).integers(1, 1000, size)
    vectors /= vectors.sum(axis=1, keepdims=True)
    code = gs.train_pbs_code(vectors, counts, nrows=nrows, greedy=greedy, threads=1)
    read = oracle.read_code(code.to_text())
    errors = read.errors(vectors, counts)
    assert (read.reported_error, read.reported_kl) == pytest.approx(errors, abs=5.1e-7)
    assert (code.training_error, code.training_kl) == pytest.approx(errors, abs=1e-12)


@pytest.mark.parametrize(
    ("d", "nbytes", "nrows"),
    [*zip(range(2, 10), [1] * 8, [254, 15, 7, 6, 5, 4, 4, 4], strict=True), (4, 2, 50)],
)
def test_the_untrained_code_is_the_centroids_of_phasts_grid(d, nbytes, nrows):
    code = untrained_pbs_code(d, nbytes=nbytes)
    assert code.nrows == nrows
    assert code.size == math.comb(nrows + d - 1, d) - math.comb(nrows, d)
    centroids = [oracle.centroid(cell, nrows) for cell in oracle.regions(d, nrows)]
    np.testing.assert_allclose(code.letters, centroids, atol=1e-6, rtol=0)
    assert oracle.read_code(code.to_text()).reported_error == -1


def test_without_greedy_each_region_has_its_weighted_mean_or_its_centroid():
    code = gs.train_pbs_code(VECTORS, COUNTS, greedy=False)
    vectors = VECTORS / VECTORS.sum(axis=1, keepdims=True)
    cells = [oracle.cell_of(vector, 7) for vector in vectors]
    for letter, region in zip(code.letters, oracle.regions(4, 7), strict=True):
        weights = COUNTS * [cell == region for cell in cells]
        mean = np.average(vectors, 0, weights) if weights.any() else oracle.centroid(region, 7)
        np.testing.assert_allclose(letter, mean, atol=1e-6, rtol=0)


def test_the_default_code_has_one_region_and_under_half_of_phasts_error(default_code):
    assert (default_code.nrows, default_code.size) == (1, 255)
    assert oracle.read_code(default_code.to_text()).errors(VECTORS, COUNTS)[0] < 0.001407 / 2


def test_a_code_is_the_same_at_any_simd_level_and_thread_count(default_code, simd_level):
    assert gs.train_pbs_code(VECTORS, COUNTS, threads=3).to_text() == default_code.to_text()


def test_the_command_prints_the_code_of_the_call(cli, default_code):
    assert cli("pbs", "train", STATS).stdout == default_code.to_text()
    assert cli("pbs", "train", "-", input=STATS.read_text()).stdout == default_code.to_text()
    options = gs.train_pbs_code(VECTORS, COUNTS, prior=False).to_text()
    assert cli("pbs", "train", "--no-prior", STATS).stdout == options != default_code.to_text()


def test_any_array_layout_gives_the_same_code(default_code):
    for vectors in (np.asfortranarray(VECTORS), pd.DataFrame(VECTORS), VECTORS.tolist()):
        assert gs.train_pbs_code(vectors, COUNTS.astype(int)).to_text() == default_code.to_text()


def test_the_prior_costs_little_and_bounds_the_error_on_foreign_data(default_code):
    plain = gs.train_pbs_code(VECTORS, COUNTS, prior=False)
    assert default_code.training_error < 1.08 * plain.training_error
    foreign = draws(5000, alpha=0.5)
    with_prior, without = (
        oracle.kl(foreign, code.decode(code.encode(foreign))).max()
        for code in (default_code, plain)
    )
    assert with_prior < 0.7 * without
    assert not np.array_equal(gs.train_pbs_code(VECTORS, COUNTS, seed=1).letters, plain.letters)


def test_a_code_from_three_vectors_fits_them_and_still_covers_the_simplex():
    code = gs.train_pbs_code(VECTORS[:3], COUNTS[:3])
    assert code.training_error < 1e-9
    assert code.errors(draws(1000)).distance < untrained_pbs_code(4).errors(draws(1000)).distance


def test_vectors_closer_than_the_usual_bins_still_get_every_letter():
    code = gs.train_pbs_code(draws(6000, alpha=1e5), prior=False)
    assert code.size == 255


def test_a_full_two_byte_code_is_valid():
    vectors = draws(70_000, d=3, alpha=1)
    code = gs.train_pbs_code(vectors, nbytes=2)
    assert 65_000 < code.size <= 65_535
    read = oracle.read_code(code.to_text())
    assert read.errors(vectors[:300]) == pytest.approx(code.errors(vectors[:300]), abs=1e-12)


def test_the_log_has_each_steps_region_and_a_falling_error(cli, tmp_path):
    done = cli("pbs", "train", "-n", 7, "-l", "steps.tsv", STATS)
    log = pd.read_csv(tmp_path / "steps.tsv", sep="\t")
    splits = log[log.action == "split"]
    assert splits.letters.tolist() == list(range(176, 256))
    assert splits.region.between(0, 174).all()
    assert log.error.is_monotonic_decreasing
    assert log.error.iloc[-1] == pytest.approx(oracle.read_code(done.stdout).reported_kl, rel=0.05)


def test_the_log_never_replaces_the_training_data(cli, write):
    stats = write("a.stats", "1 0.5 0.5\n")
    cli("pbs", "train", "-l", "a.stats", "a.stats", status=2)
    assert stats.read_text() == "1 0.5 0.5\n"


def test_a_code_survives_saving_and_pickling(default_code, tmp_path):
    default_code.save(tmp_path / "a.code")
    for copy in (gs.load_pbs_code(tmp_path / "a.code"), pickle.loads(pickle.dumps(default_code))):
        assert copy.to_text() == default_code.to_text()
        assert np.array_equal(copy.letters, default_code.letters)


def test_a_job_too_large_for_memory_is_refused(monkeypatch):
    monkeypatch.setenv("GENESIFT_MEMORY_GB", "0.0001")
    for job, message in [
        (lambda: read_stats(STATS), "small_hmrc.stats has more vectors than fit"),
        (lambda: gs.train_pbs_code(VECTORS), "Training on 1,503 vectors needs"),
        (lambda: untrained_pbs_code(4, nbytes=2), "A grid of 62,525 regions needs"),
    ]:
        with pytest.raises(gs.LimitError, match=message):
            job()


def test_an_exception_from_the_progress_callback_stops_training():
    def stop(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        gs.train_pbs_code(draws(50_000, d=10), threads=1, progress=stop)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((VECTORS,), {"nrows": 8}, "nrows=8 makes too many regions for 1 byte.*at most 7"),
        ((VECTORS,), {"nrows": 0}, "nrows must be at least 1"),
        ((VECTORS,), {"nbytes": 5}, "nbytes must be at most 4"),
        ((VECTORS, COUNTS[1:]), {}, "one count for each row"),
        ((VECTORS, 0 * COUNTS), {}, "no vector with a count above 0"),
        ((VECTORS, -COUNTS), {}, "row 0: the count is -5675"),
        ((VECTORS[:0],), {}, "no vector"),
        ((VECTORS[0],), {}, "a row for each vector"),
        (([[0.5, 0.5], [np.nan, 1]],), {}, "row 1: NaN is not a probability"),
        (([["a", "b"]],), {}, "real numbers"),
        ((read_stats(STATS), COUNTS), {}, "its own counts"),
    ],
)
def test_bad_arguments_are_named(arguments, options, message):
    with pytest.raises(gs.GenesiftError, match=message):
        gs.train_pbs_code(*arguments, **options)
