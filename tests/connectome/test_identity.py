import numpy as np
import pytest
from resting_series import edges_of, people_with_traits

from neuroshoal.connectome.fingerprints import Fingerprints, telling_regions
from neuroshoal.connectome.identity import same_person

REGIONS = 40


def persons(series, known=None):
    logs = Fingerprints.of(edges_of(series), np.arange(series[0].shape[1])).logs
    return same_person(logs, np.arange(len(series)) if known is None else known)


def test_fingerprints_are_matrix_logarithms():
    from scipy.linalg import logm

    series = people_with_traits(2, 8)
    regions = np.array([0, 2, 3, 7])
    expected = logm(0.9 * np.corrcoef(series[1][:, regions].T) + 0.1 * np.eye(4))
    found = Fingerprints.of(edges_of(series), regions).logs[1]
    np.testing.assert_allclose(found, expected[np.triu_indices(4, 1)], atol=1e-6)


def test_a_large_atlas_is_thinned_in_pairs():
    regions = telling_regions(np.arange(400) ^ 1, np.array([0, 1]))
    assert 90 <= len(regions) <= 100 and regions.max() > 390
    assert set(regions) == set(regions ^ 1) and 0 not in regions


@pytest.mark.parametrize("people", [4, 30])
def test_halves_of_a_scan_are_tied_and_strangers_are_not(people):
    series = people_with_traits(people, REGIONS)
    found = persons([half for scan in series for half in np.split(scan, 2)])
    assert (found[::2] == found[1::2]).all() and len(set(found)) == people


def test_one_copy_is_found_among_two_very_different_scanners():
    series = people_with_traits(30, REGIONS) + people_with_traits(30, REGIONS, seed=1)
    assert len(set(persons(series))) == 60
    found = persons([*series, series[3][1:]])
    assert found[3] == found[-1] and len(set(found)) == 60


def test_ties_do_not_chain():
    logs = np.random.default_rng(0).normal(size=(80, 2000))
    logs[1:6] += logs[:5].copy()  # each is like its neighbours, and no others
    assert np.bincount(same_person(logs, np.arange(80))).max() == 2


def test_ties_from_the_table_are_kept_and_joined():
    series = people_with_traits(20, REGIONS)
    found = persons([*series, series[0][1:]], known=np.r_[0, 0:20])
    assert found[0] == found[1] == found[-1] and len(set(found)) == 19


def test_identical_or_too_few_scans_do_not_fail():
    assert len(same_person(np.ones((10, 3), np.float32), np.arange(10))) == 10
    assert list(same_person(np.eye(3), np.array(["a", "b", "a"]))) == [0, 1, 0]


def test_twins_far_apart_in_a_large_cohort_are_found_on_any_number_of_cores():
    logs = np.random.default_rng(0).normal(size=(700, 1000))
    twins = np.array([[0, 699], [255, 256], [300, 600], [650, 651]])
    logs[twins[:, 1]] += logs[twins[:, 0]]
    for jobs in (1, 3):
        found = same_person(logs, np.arange(700), jobs)
        assert len(set(found)) == 696 and (found[twins[:, 0]] == found[twins[:, 1]]).all()
