"""Saving each figure as a file, and handing it to the page."""

from base64 import b64encode
from collections.abc import Callable
from pathlib import Path
from typing import Any

from markupsafe import Markup

from neuroshoal.files import write_text
from neuroshoal.report.charts import chart

# What a run may write, so that an earlier run's figure never outlives its results.
_OURS = (
    *("connectome.svg", "ring.svg", "edges.node", "edges.edge", "roc.svg", "calibration.svg"),
    *("permutations.svg", "convergence.svg", "radius.svg", "motion.svg", "alignment.svg"),
    *("cardiac_roc.svg", "cardiac_tsne.svg"),
)


class Figures:
    """One folder of figures. `stamp` is written on every chart."""

    def __init__(self, folder: Path, stamp: str) -> None:
        self.folder, self.stamp = folder, stamp

    def keep(self, name: str, svg: Markup) -> Markup:
        write_text(self.folder / f"{name}.svg", svg)
        return svg

    def chart(self, draw: Callable[..., None], *data: Any) -> str:
        """Save the chart under the name of its function, and return it as an image's `src`."""
        svg = chart(draw, *data, stamp=self.stamp)
        write_text(self.folder / f"{draw.__name__}.svg", svg)
        return "data:image/svg+xml;base64," + b64encode(svg.encode()).decode()


def remove_figures(root: Path) -> None:
    """Delete an earlier report's figures, and nothing else that a user keeps beside them."""
    for folder in [*root.glob("*/"), root]:
        found = [path for name in _OURS if (path := folder / name).is_file()]
        for path in found:
            path.unlink()
        if found and not folder.is_symlink() and not any(folder.iterdir()):
            folder.rmdir()
