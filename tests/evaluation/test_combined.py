from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from drawn_connectomes import ONE_SITE, SITES, connectomes
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.linear_model import Ridge as PlainRidge
from sklearn.metrics import roc_auc_score

from neuroshoal.evaluation.combined import fit_combined
from neuroshoal.evaluation.explanation import Reference, explain
from neuroshoal.evaluation.linear import PENALTIES, Ridge
from neuroshoal.evaluation.model import fit_model


def aucs(model, samples):
    parts = (model.listed, model.whole, model)
    return [roc_auc_score(samples.y, part.margins(samples)[:, 1]) for part in parts]


@pytest.mark.parametrize("columns", [8, 90], ids=["tall", "wide"])
def test_ridge_is_scikit_learns_with_an_intercept_a_site(columns):
    rng = np.random.default_rng(0)
    X, y, site = rng.normal(size=(50, columns)), rng.integers(2, size=(50, 1)), np.arange(50) % 3
    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    design = np.c_[Z, 1e4 * np.eye(3)[site]]  # so large that the penalty does not bind
    subsets = [np.arange(40), np.arange(10, 45), np.flatnonzero(site[:40] > 0)]
    for rows, fit in zip(subsets, Ridge(X, site).fits(subsets, y), strict=True):
        weights, margins = fit.weights(), fit.margins(np.arange(45, 50))
        for place, penalty in enumerate(PENALTIES):
            plain = PlainRidge(penalty * max(X.shape), solver="svd").fit(design[rows], y[rows, 0])
            expected = plain.coef_[:columns]
            np.testing.assert_allclose(weights[:, place, 0], expected, atol=1e-5)
            np.testing.assert_allclose(margins[:, place, 0], Z[45:] @ expected, atol=1e-5)


@pytest.mark.parametrize(("effect", "edges", "better"), [(0.9, 3, 0), (0.18, 400, 1)])
def test_combined_follows_the_better_part(effect, edges, better):
    train, new = (connectomes(seed, 300, 30, effect, edges) for seed in (1, 2))
    *parts, combined = aucs(fit_combined(ONE_SITE, train, 0), new)
    assert parts[better] > parts[1 - better] + 0.04
    assert combined > parts[better] - 0.015


def test_a_fall_in_every_edge_is_seen():
    def weakened(samples):
        level = np.random.default_rng(0).normal(1 - 0.3 * samples.y, 0.1)
        return replace(samples, X=samples.X * level[:, None])

    train, new = (weakened(connectomes(seed)) for seed in (1, 2))
    assert aucs(fit_combined(ONE_SITE, train, 0), new)[2] > 0.9


@pytest.mark.parametrize("regions", [2, 3, 12])
def test_tiny_atlases_and_matrices_that_are_not_positive_definite(regions):
    samples = connectomes(0, 30, regions, edges=1)
    X = np.random.default_rng(0).choice([-1.0, 0, 1], samples.X.shape)
    recipe = ONE_SITE if regions > 2 else replace(ONE_SITE, steps=())
    samples = replace(samples, X=X)
    assert np.isfinite(fit_combined(recipe, samples, 0).probabilities(samples)).all()


@pytest.mark.parametrize("seed", range(12))
def test_contributions_add_up_to_the_log_odds(seed):
    rng = np.random.default_rng(seed)
    regions = int(rng.integers(6, 16))
    train, new = (connectomes(s, 50, regions, 1.0, share=0.7, scanner=1) for s in (seed, 99))
    new = replace(new, site=rng.choice(["a", "b", "elsewhere"], 50))
    recipe = replace(SITES, linear=seed % 2, reducer=SITES.reducer if seed % 3 else None)
    shares = rng.dirichlet(np.ones(3), train.X.shape[1])
    networks = pd.DataFrame(shares, columns=list("xyz")) if seed % 4 else None
    combined, rows = fit_combined(recipe, train, seed), np.arange(50) + 7
    reference = Reference.of(combined.listed.features(train), train.y)
    for model in (combined, combined.listed):
        scores, parts = explain(model, reference, new, rows, networks)
        np.testing.assert_allclose(scores.score, model.probabilities(new)[:, 1])
        totals = parts.groupby("row").contribution.sum()
        np.testing.assert_allclose(totals[rows], logit(scores.score), atol=1e-8)
        assert (parts.part == "rest").any() == (model is combined)
        assert parts.query("part == 'baseline'").contribution.nunique() <= 3  # one a site


def test_the_normal_range_holds_95_of_100_new_controls():
    rng = np.random.default_rng(0)
    held = []
    for _ in range(20):
        low, _, high = Reference.of(rng.normal(size=(24, 60)), np.arange(24) % 2).percentiles
        new = rng.normal(size=(50, 60))
        held.append(np.mean((low < new) & (new < high)))
    assert np.mean(held) == pytest.approx(0.95, abs=0.01)


def test_the_calibration_slope_is_steady_with_60_people():
    new, slopes = connectomes(99, 600, effect=0.9, edges=10), []
    for seed in range(20):
        model = fit_combined(ONE_SITE, connectomes(seed, 60, effect=0.9, edges=10), seed)
        log_odds = logit(model.probabilities(new)[:, 1:])
        slopes.append(LogisticRegression(C=1e4).fit(log_odds, new.y).coef_.item())
    assert pd.Series(slopes).between(0.5, 2).sum() >= 17


def test_uneven_sites_keep_the_signal_and_treat_patients_alike():
    new, found = connectomes(99, 2000, effect=0.8, share=0.5, scanner=1), []
    for seed in range(5):
        train = connectomes(seed, 300, effect=0.8, share=0.84, scanner=1)
        model = fit_combined(SITES, train, seed)
        called = model.probabilities(new)[:, 1] > 0.5
        by_site = [called[(new.site == site) & (new.y == 1)].mean() for site in "ab"]
        found.append([aucs(model, new)[2], *by_site])
    auc, at_a, at_b = np.mean(found, axis=0)
    assert auc > 0.78
    assert abs(at_a - at_b) < 0.1


@pytest.mark.parametrize("linear", [True, False], ids=["linear", "rbf"])
@pytest.mark.parametrize("reducer", [SITES.reducer, None], ids=["list", "all"])
def test_uneven_sites_alone_earn_nothing(linear, reducer):
    recipe = replace(SITES, steps=SITES.steps[1:], linear=linear, reducer=reducer)
    new, found = connectomes(99, 600, share=0.8, scanner=1), []
    for seed in range(10):
        model = fit_model(recipe, connectomes(seed, 100, share=0.8, scanner=1), seed)
        found.append(roc_auc_score(new.y, model.margins(new)[:, 1]))
    assert np.mean(found) == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("linear", [True, False], ids=["linear", "rbf"])
def test_sites_that_decide_the_label_leave_nothing_to_learn(linear):
    train, new = (connectomes(seed, 60, share=1, scanner=1) for seed in (0, 1))
    model = fit_combined(replace(SITES, linear=linear), train, 0)
    assert np.abs(model.probabilities(new)[:, 1] - 0.5).mean() < 0.15
    assert aucs(model, new)[2] < 0.7
