import numpy as np
import pytest

from neuroshoal.selection import guided_moves as moves
from neuroshoal.selection.guided_measure import pool_of


@pytest.fixture
def water():
    """Fish hold four columns. The pool's first eight differ between the classes."""
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 30)), np.arange(400) % 2
    X[:, :8] += np.outer(y, np.linspace(3, 1, 8))
    return moves.Water(pool_of(X, y), 4, rng)


def school_at(water, *positions):
    return [moves.feed(water, columns, ()) for columns in positions]


def test_the_difference_move_keeps_what_is_shared_and_takes_the_best_of_the_rest(water):
    (fish,) = school_at(water, [20, 0, 21, 22])
    assert moves.approach(water, fish, frozenset([20, 1, 2, 23])).columns == {20, 0, 1, 2}


def test_sight_is_by_jaccard_distance(water):
    school = school_at(water, [0, 1, 2], [0, 1, 3], [0, 4, 5])
    assert moves.in_sight(school[0], school, 0.5) == school[:2]
    assert moves.in_sight(school[0], school, 0.49) == school[:1]


def test_a_fish_swarms_to_the_majority_and_not_to_the_best(water):
    school = school_at(water, [20], [5, 6, 0], [5, 6], [5, 6, 21], [5, 22])
    assert moves.swarm(water, school[0], school, school).columns == {5, 6}


def test_a_fish_follows_the_fittest_unless_its_place_is_crowded(water):
    school = school_at(water, [20], [0, 1], [6], [7])
    assert moves.follow(water, school[0], school, school).columns == {0, 1}
    school += school[1:2] * 2
    assert moves.follow(water, school[0], school, school) is school[0]


def test_preying_alone_leads_from_noise_to_signal(water):
    (fish,) = school_at(water, [20, 21, 22, 23])
    for _ in range(40):
        fish = moves.fittest(fish, moves.prey(water, fish))
    assert fish.columns == {0, 1, 2, 3}


def test_crossover_draws_on_a_mate(water):
    fish, mate = school_at(water, [0, 1, 20, 21], [2, 3, 22, 23])
    assert moves.crossover(water, fish, [mate]).columns == {0, 1, 2, 3}


def test_only_stale_fish_migrate(water):
    school = school_at(water, [20], [21])
    stale = np.array([moves.MIGRATE_AFTER - 1, moves.MIGRATE_AFTER])
    moves.migrate(water, school, stale)
    assert school[0].columns == {20}
    assert len(school[1].columns) == 4
    assert stale.tolist() == [moves.MIGRATE_AFTER - 1, 0]
