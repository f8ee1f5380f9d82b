"""What the headline method selected: connections on a brain, or named features."""

from typing import Any

import numpy as np

from neuroshoal.report.brain import glass_brain, scene
from neuroshoal.report.connections import ends, write_brainnet
from neuroshoal.report.figures import Figures
from neuroshoal.report.rendering import records, shortened
from neuroshoal.report.results import BETTER, MAX_LISTED, Comparison, Study
from neuroshoal.report.ring import ring

MANY_SHOWN = 40  # of a longer list


def findings(study: Study, comparison: Comparison, figures: Figures) -> dict[str, Any]:
    """The leading rows of the selection, with their distributions and, for edges, their figures."""
    table = comparison["selected_edges" if study.has_brain else "selected_features"]
    shown = table if len(table) <= MAX_LISTED else table.head(MANY_SHOWN)
    rows = records(shown)
    values = comparison["values"].groupby(["feature", "truth"])["value"]
    boxes = values.quantile(np.array([0.05, 0.25, 0.5, 0.75, 0.95]))
    for row in rows:
        own = boxes[row["edge" if study.has_brain else "feature"]]
        row["boxes"] = {group: own[group].tolist() for group in comparison.groups}
        row["range"] = own.min(), own.max()
    found = {"rows": rows, "total": len(table)}
    if not study.has_brain:
        return found

    links = study.regions.selected(shown)
    for row, link in zip(rows, links, strict=True):
        row["link"] = link
    patient = shortened(comparison.summary["patient"], 22)
    key = f"Stronger in {patient}", f"Weaker in {patient}"
    doubt = "" if comparison.verdict == BETTER else f"Not findings: {comparison.verdict}"
    stamp = ". ".join(filter(None, [figures.stamp, doubt]))
    write_brainnet(figures.folder, study.regions, table)
    roles: dict[str, list[str]] = {}
    for region in sorted(ends(links), key=lambda region: region.index):
        if region.role:
            roles.setdefault(region.role, []).append(region.full_name)
    return found | {
        "brain": figures.keep("connectome", glass_brain(links, key, stamp)),
        "ring": figures.keep("ring", ring(study.regions.all, links, key, stamp)),
        "scene": scene(links),
        "roles": roles,
    }
