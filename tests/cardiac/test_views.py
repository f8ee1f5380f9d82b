import numpy as np
import pytest
from drawn_hearts import drawn_heart, pattern, save_heart

from neuroshoal.cardiac.rings import Ring, read_rings
from neuroshoal.cardiac.views import NATIVE_PIXEL, native, polar, unrolled


@pytest.mark.parametrize("zooms", [(1.0, 1.0), (0.75, 1.5), (1.5, 1.5)])
def test_a_drawn_ring_unrolls_to_its_pattern(tmp_path, zooms):
    rings = read_rings(*save_heart(tmp_path, *drawn_heart(zooms), zooms))
    turn = 2 * np.pi * np.r_[0:36, 67:103, 134:170] / 201
    depth = (np.arange(12)[:, None] + 0.5) / 12
    expected = np.vstack([pattern(turn, depth, index) for index in range(5)])
    assert expected.shape == (60, 108)
    error = np.abs(unrolled(rings) - expected)
    assert error.max() < 4  # of a pattern that spans 180, beside blood at 2000
    assert error.mean() < 0.7


@pytest.mark.parametrize(
    ("zooms", "scale", "units"),
    [((1.0, 1.0), 1, "mm"), ((0.75, 1.5), 1, "unknown"), ((0.75, 1.5), 0.001, "meter")],
)
def test_the_native_view_has_the_true_area_whatever_the_pixel_size(tmp_path, zooms, scale, units):
    paths = save_heart(tmp_path, *drawn_heart(zooms), np.multiply(zooms, scale), units)
    inner = np.linspace(26, 14, 5)
    area = np.isfinite(native(read_rings(*paths))).sum() * NATIVE_PIXEL**2
    assert area == pytest.approx(np.sum(np.pi * ((inner + 12) ** 2 - inner**2)), rel=0.03)


def test_a_wall_one_pixel_thin_at_the_image_border_is_still_all_that_is_sampled():
    wall = np.abs(np.mgrid[-6:7, -6:7]).sum(axis=0) == 6
    assert polar(Ring(np.where(wall, 5.0, np.nan), wall, np.ones(2))) == pytest.approx(5)
