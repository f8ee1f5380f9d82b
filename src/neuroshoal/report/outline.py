"""The glass brain's outlines, read from nilearn's data files without the cost of importing it."""

from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from neuroshoal.files import read_json

# Scale and offset from each drawing to MNI millimetres, as in nilearn.plotting.glass_brain.
_TO_MNI = {
    "top": ((0.36, 0.37), (-71, -107)),
    "side": ((0.38, 0.38), (-108, -70)),
    "back": ((0.39, 0.39), (-73, -73)),
}


@dataclass(frozen=True)
class Stroke:
    """A run of line and Bezier pieces in mm. `outer` strokes bound the brain; others are folds."""

    pieces: list[np.ndarray]
    outer: bool

    @property
    def path(self) -> str:
        commands, pen = [], ""
        for piece in self.pieces:
            start, *rest = (f"{x:.1f} {y:.1f}" for x, y in piece)
            if start != pen:
                commands.append(f"M{start}")
            commands.append("LQC"[len(rest) - 1] + " ".join(rest))
            pen = rest[-1]
        return "".join(commands)

    @property
    def points(self) -> np.ndarray:
        """Close enough along the stroke to measure its extent at any level."""
        return np.concatenate([np.linspace(piece[0], piece[-1], 10) for piece in self.pieces])


@cache
def strokes(view: str) -> list[Stroke]:
    """The drawing seen from the `top` (x, y), the `side` (y, z) or the `back` (x, z)."""
    spec = find_spec("nilearn")
    assert spec and spec.origin
    folder = Path(spec.origin).parent / "plotting/glass_brain_files"
    scale, offset = _TO_MNI[view]
    return [
        Stroke(
            [np.array(item["pts"]) * scale + offset for item in path["items"]],
            outer=path["linewidth"] >= 2,
        )
        for path in read_json(folder / f"brain_schematics_{view}.json")["paths"]
    ]


@cache
def outline(view: str) -> dict[str, str]:
    """SVG path data in mm, for the `outer` lines and the `folds`."""
    return {
        name: "".join(stroke.path for stroke in strokes(view) if stroke.outer == outer)
        for name, outer in (("outer", True), ("folds", False))
    }


@cache
def shell() -> list[list[list[float]]]:
    """Level contours that suggest the brain in 3D: the top view, fitted to the other two."""
    rim = max((stroke.points for stroke in strokes("top") if stroke.outer), key=len)[::5]
    rim = (rim - rim.min(axis=0)) / np.ptp(rim, axis=0)
    sides = [
        np.concatenate([stroke.points for stroke in strokes(view) if stroke.outer])
        for view in ("back", "side")
    ]
    contours = []
    for z in range(-30, 71, 10):
        level = [points[np.abs(points[:, 1] - z) < 6, 0] for points in sides]
        flat = rim * [np.ptp(span) for span in level] + [span.min() for span in level]
        contours.append(np.column_stack([flat, np.full(len(flat), z)]).round(1).tolist())
    return contours
