"""The tables of which edges, networks and features differ between the groups."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from neuroshoal.atlas.atlas import Atlas
from neuroshoal.connectome.vectors import fisher_z
from neuroshoal.evaluation.samples import Samples
from neuroshoal.results.analysis import Analysis
from neuroshoal.results.dataset import Dataset
from neuroshoal.results.tables import MIN_SHUFFLES
from neuroshoal.statistics import components as nbs
from neuroshoal.statistics.permutation import ALPHA
from neuroshoal.statistics.regression import Design, against_largest, false_discovery


@dataclass(frozen=True)
class EdgeTables:
    edges: pd.DataFrame
    networks: pd.DataFrame
    components: pd.DataFrame


def edges(analysis: Analysis) -> pd.DataFrame:
    """Indexed by edge. One that was set aside has no figures."""
    return _for_every_feature(analysis.dataset, _tables(analysis).edges, "edge")


def networks(analysis: Analysis) -> pd.DataFrame:
    return _tables(analysis).networks


def components(analysis: Analysis) -> pd.DataFrame:
    return _tables(analysis).components


@lru_cache(maxsize=1)
def features(analysis: Analysis) -> pd.DataFrame:
    dataset, samples = analysis.dataset, analysis.dataset.samples
    tests, _ = _tested(Design(samples), samples.X, _shuffles(analysis), analysis.config.seed)
    classes = enumerate(dataset.comparison.classes)
    means = {f"mean_{name}": samples.X[samples.y == k].mean(axis=0) for k, name in classes}
    if samples.n_classes > 2:
        tests = tests.filter(regex="^[tp]").rename(columns={"t": "F"})
    return _for_every_feature(dataset, pd.DataFrame(means).join(tests), "feature")


def edge_tables(
    samples: Samples, atlas: Atlas, used: np.ndarray, shuffles: int, seed: int
) -> EdgeTables:
    """`used` holds the edge of each column of the samples."""
    design = Design(samples)
    fisher = fisher_z(samples.X)
    a, b = (ends[used] for ends in atlas.edge_regions())
    tests, largest = _tested(design, fisher, shuffles, seed, (a, b))

    found, member_of = [], pd.array([None] * len(tests), "Int64")
    for direction, sign in nbs.SIGNS.items():
        passing = (sign * tests.t > nbs.THRESHOLD).to_numpy()
        found += [(direction, members) for members in nbs.components(passing, (a, b))]
    rows, names = [], atlas.regions["name"].to_numpy()
    for number, (direction, members) in enumerate(sorted(found, key=lambda one: -len(one[1])), 1):
        member_of[members] = number
        degrees = pd.Series(names[np.r_[a[members], b[members]]]).value_counts()
        rows.append((number, direction, len(members), len(degrees), ", ".join(degrees.index)))
    sets = pd.DataFrame(rows, columns=["component", "direction", "n_edges", "n_regions", "regions"])
    sets["threshold"] = nbs.THRESHOLD
    sets["intensity"] = sets.component.map((tests.t.abs() - nbs.THRESHOLD).groupby(member_of).sum())
    sets["p_fwe"] = against_largest(sets.intensity.to_numpy(float), largest)

    table = _mean_r(samples.X, samples.y).join(tests).assign(component=member_of)
    averaging, pairs = _network_pairs(atlas.regions.network.to_numpy(str)[np.column_stack([a, b])])
    by_pair, _ = _tested(design, (averaging @ fisher.T).T, shuffles, seed)
    pairs = pairs.join(_mean_r((averaging @ samples.X.T).T, samples.y)).join(by_pair)
    return EdgeTables(table, pairs, sets)


@lru_cache(maxsize=1)
def _tables(analysis: Analysis) -> EdgeTables:
    dataset, settings = analysis.dataset, (_shuffles(analysis), analysis.config.seed)
    assert dataset.atlas is not None
    return edge_tables(dataset.samples, dataset.atlas, dataset.features, *settings)


def _shuffles(analysis: Analysis) -> int:
    """These shuffles are cheap, so a run that asks for few still gets enough."""
    return max(MIN_SHUFFLES, analysis.config.evaluation.permutations or 0)


def _tested(
    design: Design, values: np.ndarray, shuffles: int, seed: int, ends: nbs.Ends | None = None
) -> tuple[pd.DataFrame, np.ndarray]:
    """Each column's test and, if they are edges with `ends`, each shuffle's largest component."""
    residuals = design.residuals(values)
    tests, peaks, sizes = design.test(residuals), [np.empty(0)], [np.empty(0)]
    for statistics in design.shuffled(residuals, shuffles, seed):
        peaks.append(np.abs(statistics).max(axis=1, initial=0))
        sizes += [nbs.largest_components(statistics, ends)] if ends else []
    p_fdr = false_discovery(tests.p)
    # Readers pick out the largest, so the intervals widen to match (Benjamini and Yekutieli 2005).
    picked = max(int(np.sum(p_fdr <= ALPHA)), 1) / max(len(p_fdr), 1)
    half = design.half_width(tests.error, 1 - ALPHA * picked)
    table = {
        "difference": tests.difference,
        "difference_low": tests.difference - half,
        "difference_high": tests.difference + half,
        "t": tests.statistic,
        "p": tests.p,
        "p_fdr": p_fdr,
        "p_fwe": against_largest(np.abs(tests.statistic), np.concatenate(peaks)),
    }
    return pd.DataFrame(table), np.concatenate(sizes)


def _mean_r(r: np.ndarray, y: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({"r_patient": r[y == 1].mean(axis=0), "r_control": r[y == 0].mean(axis=0)})


def _network_pairs(of_ends: np.ndarray) -> tuple[csr_array, pd.DataFrame]:
    """The matrix that averages each pair of networks' edges, and a row for each pair."""
    names = np.sort(of_ends, axis=1)
    named = np.flatnonzero(names[:, 0] != "")
    pairs, pair_of, sizes = np.unique(names[named], False, True, True, axis=0)
    places = pair_of.ravel(), named
    averaging = csr_array((1 / sizes[places[0]], places), shape=(len(pairs), len(names)))
    return averaging, pd.DataFrame(pairs, columns=["network_a", "network_b"]).assign(n_edges=sizes)


def _for_every_feature(dataset: Dataset, figures: pd.DataFrame, key: str) -> pd.DataFrame:
    return dataset.described.reset_index(names=key).join(figures.set_axis(dataset.features))
