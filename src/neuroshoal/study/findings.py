"""The selected columns, as named edges or features with their effects."""

import numpy as np
import pandas as pd

from neuroshoal.evaluation.effects import Contrast, expected_effects
from neuroshoal.evaluation.explanation import MAX_EXPLAINED
from neuroshoal.study.dataset import Dataset


def finding_tables(
    dataset: Dataset, columns: np.ndarray, selected: np.ndarray, effects: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """The table of what was selected on everyone, and everyone's values in its leading rows.

    `selected` holds the adjusted values of `columns`, and `effects` every choice of every fold.
    """
    contrast = Contrast.of(selected, dataset.samples.y)
    fits = effects.groupby(["repeat", "fold"]).ngroups
    table = pd.DataFrame(
        {
            "feature": dataset.features[columns],
            "frequency": effects.feature.value_counts().reindex(columns, fill_value=0).array / fits,
            "effect_size": expected_effects(contrast.effect, effects),
            "apparent_effect_size": contrast.effect,
            "highest_in": np.take(dataset.comparison.classes, contrast.highest),
        }
    ).sort_values(["frequency", "apparent_effect_size"], ascending=False, kind="stable")

    leading = table.head(MAX_EXPLAINED)
    values = pd.DataFrame(
        {
            "id": np.tile(dataset.people.id, len(leading)),
            "truth": np.tile(dataset.people.group, len(leading)),
            "feature": np.repeat(leading.feature.to_numpy(), len(selected)),
            "value": selected[:, leading.index].T.ravel(),
        }
    )
    if dataset.names is None:
        return {"selected_edges": _as_edges(table, dataset), "values": values}
    table.insert(1, "name", dataset.names[table.feature])
    return {"selected_features": table, "values": values}


def _as_edges(table: pd.DataFrame, dataset: Dataset) -> pd.DataFrame:
    assert dataset.atlas is not None
    a, b = (
        dataset.atlas.regions.iloc[ends[table.feature]] for ends in dataset.atlas.edge_regions()
    )
    stronger = (table.highest_in == dataset.comparison.classes[1]).to_numpy()
    sign = np.where(stronger, 1, -1)
    return pd.DataFrame(
        {
            "edge": table.feature,
            "region_a": a.name.to_numpy(),
            "region_b": b.name.to_numpy(),
            "network_a": a.network.to_numpy(),
            "network_b": b.network.to_numpy(),
            "frequency": table.frequency,
            "effect_size": sign * table.effect_size + 0.0,  # no -0
            "apparent_effect_size": sign * table.apparent_effect_size,
            "direction": np.where(stronger, "stronger", "weaker"),
        }
    )
