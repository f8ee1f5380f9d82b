"""Connections on a ring: a hemisphere on each side, with its regions grouped by network."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
from markupsafe import Markup

from neuroshoal.report.connections import Connection, Region, ends
from neuroshoal.report.labels import spread, text_size
from neuroshoal.report.rendering import render

RADIUS = 215
FONT_SIZE = 12
MAX_NAMED_NETWORKS = 24
_MARGIN = 0.06  # radians left open at the top and the bottom


def ring(
    regions: list[Region], connections: list[Connection], key: Sequence[str], stamp: str = ""
) -> Markup:
    """An SVG with a mark for every region, and a label for those that are connected."""
    named = set(ends(connections))
    halves = [
        sorted(
            (region for region in regions if region.left == left),
            key=lambda region: (not region.dmn, region.network, -region.position[1]),
        )
        for left in (True, False)
    ]
    most_named = max(len(named.intersection(half)) for half in halves)
    font_size = min(FONT_SIZE, 0.65 * np.pi * RADIUS / 1.3 / max(most_named, 1))
    longest = max((text_size(region.label, font_size)[0] for region in named), default=0)
    band = RADIUS + 18 + longest
    angles: dict[Region, float] = {}
    networks = []
    for half in filter(None, halves):
        angles |= _angles(half, named, font_size)
        networks += _networks(half, angles, band)
    return render(
        "figures/ring.svg",
        links=[
            (link, _point(angles[link.a], RADIUS), _point(angles[link.b], RADIUS))
            for link in reversed(connections)
        ],
        nodes=[
            (region, region in named, _point(angle, RADIUS), np.degrees(angle))
            for region, angle in angles.items()
        ],
        networks=networks,
        radius=RADIUS,
        band=band,
        font_size=font_size,
        has_dmn=any(region.dmn for region in named),
        key=key,
        stamp=stamp,
    )


def _point(angle: float, radius: float) -> tuple[float, float]:
    """Angles run clockwise from the top."""
    return radius * np.sin(angle), -radius * np.cos(angle)


def _angles(half: list[Region], named: set[Region], font_size: float) -> dict[Region, float]:
    """A labelled region gets a slot as tall as its text; the others share what is left."""
    labelled = np.array([region in named for region in half])
    networks = np.array([region.network for region in half])
    gaps = np.append(False, networks[1:] != networks[:-1])
    span, line = np.pi - 2 * _MARGIN, 1.3 * font_size / RADIUS
    slot = max(line, span / (len(half) + gaps.sum()))
    rest = (span - slot * labelled.sum()) / max((~labelled).sum() + gaps.sum(), 1)
    widths = np.where(labelled, slot, rest)
    middles = _MARGIN + np.cumsum(widths + rest * gaps) - widths / 2
    return dict(zip(half, -middles if half[0].left else middles, strict=True))


def _networks(half: list[Region], angles: dict[Region, float], band: float) -> list[dict[str, Any]]:
    groups = [list(members) for name, members in groupby(half, lambda r: r.network) if name]
    if not 0 < len(groups) <= MAX_NAMED_NETWORKS:
        return []
    side, outside = (-1 if half[0].left else 1), band + 14
    arcs = np.array([(angles[group[0]], angles[group[-1]]) for group in groups])
    heights = spread(-outside * np.cos(arcs.mean(axis=1)), 18, outside)
    # Clear of the band at the text's nearer edge, and of the other hemisphere's names.
    widths = np.sqrt(outside**2 - np.maximum(np.abs(heights) - 7, 0) ** 2)
    return [
        {
            "name": group[0].network,
            "dmn": all(region.dmn for region in group),
            "left": half[0].left,
            "start": _point(first - side * 0.008, band),
            "end": _point(last + side * 0.008, band),
            "text": (side * width, height),
        }
        for group, (first, last), width, height in zip(groups, arcs, widths, heights, strict=True)
    ]
