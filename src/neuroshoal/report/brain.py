"""Connections on a glass brain, flat and in 3D."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from markupsafe import Markup

from neuroshoal.report.connections import Connection, Region, ends
from neuroshoal.report.labels import place_labels, text_size
from neuroshoal.report.outline import outline, shell
from neuroshoal.report.rendering import render

FONT_SIZE = 12
NODE_RADIUS = 7


@dataclass(frozen=True)
class View:
    """One projection: which MNI axes run across and up, and where it sits in the drawing."""

    title: str
    drawing: str
    axes: tuple[int, int]
    scale: tuple[float, float]
    origin: tuple[float, float]
    bounds: tuple[float, float, float, float]
    sides: tuple[str, str]
    left: bool | None = None

    def shows(self, region: Region) -> bool:
        return self.left in (None, region.left)

    def room_for(self, region: Region) -> tuple[float, float, float, float]:
        """A label stays in its own hemisphere, and above the words that mark the sides."""
        left, top, right, bottom = self.bounds
        if self.left is None:
            left, right = (left, self.origin[0]) if region.left else (self.origin[0], right)
        return left, top, right, bottom - 24

    def project(self, region: Region) -> tuple[float, float]:
        across, up = (region.position[axis] for axis in self.axes)
        return self.origin[0] + self.scale[0] * across, self.origin[1] + self.scale[1] * up


VIEWS = (
    View("From above", "top", (0, 1), (3.1, -3.1), (270, 270), (4, 26, 536, 610), ("L", "R")),
    View(
        "Within the left hemisphere",
        "side",
        (1, 2),
        (-1.66, -1.66),
        (702, 174),
        (548, 26, 916, 292),
        ("front", "back"),
        left=True,
    ),
    View(
        "Within the right hemisphere",
        "side",
        (1, 2),
        (1.66, -1.66),
        (762, 484),
        (548, 336, 916, 610),
        ("back", "front"),
        left=False,
    ),
)


def glass_brain(connections: list[Connection], key: Sequence[str], stamp: str = "") -> Markup:
    """An SVG of three views. `key` says what positive and negative weights mean."""
    return render(
        "figures/brain.svg",
        panels=[_panel(view, connections) for view in VIEWS],
        font_size=FONT_SIZE,
        has_dmn=any(region.dmn for region in ends(connections)),
        key=key,
        stamp=stamp,
    )


def _panel(view: View, connections: list[Connection]) -> dict[str, Any]:
    shown = [link for link in connections if view.shows(link.a) and view.shows(link.b)]
    links = [(link, view.project(link.a), view.project(link.b)) for link in reversed(shown)]
    ink = np.array([np.linspace(a, b, 30) for _, a, b in links]).reshape(-1, 2)
    regions = ends(shown)
    points = np.array([view.project(region) for region in regions]).reshape(-1, 2)
    sizes = np.array([text_size(region.label, FONT_SIZE) for region in regions]).reshape(-1, 2)
    bounds = np.array([view.room_for(region) for region in regions])
    centres = place_labels(points, sizes, NODE_RADIUS, bounds, ink)
    leaders = np.clip(points, centres - sizes / 2, centres + sizes / 2)
    return {
        "view": view,
        "outline": outline(view.drawing),
        "links": links,
        "nodes": list(zip(regions, points, strict=True)),
        "labels": [
            label
            for label in zip(regions, points, centres, leaders, strict=True)
            if np.isfinite(label[2]).all()
        ],
    }


def scene(connections: list[Connection]) -> dict[str, Any]:
    """What the page's script needs to draw the 3D view."""
    regions = ends(connections)
    return {
        "shell": shell(),
        "nodes": [
            {
                "at": region.position,
                "label": region.label,
                "name": region.full_name,
                "dmn": region.dmn,
                "width": text_size(region.label, FONT_SIZE)[0],
            }
            for region in regions
        ],
        "links": [
            {"a": regions.index(link.a), "b": regions.index(link.b), "weight": float(link.weight)}
            for link in connections
        ],
    }
