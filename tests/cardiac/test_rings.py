import numpy as np
import pytest
from drawn_hearts import drawn_heart, save_heart

from neuroshoal.cardiac.rings import read_rings
from neuroshoal.errors import ScanError


def slice_numbers(folder, labels, order=slice(None)):
    numbered = np.indices(labels.shape, dtype=float).sum(axis=0)
    rings = read_rings(*save_heart(folder, numbered[..., order], labels[..., order]))
    return [ring.image[0, 0] for ring in rings]


def test_slices_are_spaced_evenly_from_the_base_however_they_are_stored(tmp_path):
    labels = drawn_heart(slices=9)[1]
    assert slice_numbers(tmp_path, labels) == [0, 2, 4, 6, 8]
    assert slice_numbers(tmp_path, labels, slice(None, None, -1)) == [0, 2, 4, 6, 8]


def test_open_missing_and_solid_rings_are_passed_over(tmp_path):
    labels = drawn_heart(slices=8)[1]
    labels[44:47, :51, 0] = 0
    labels[..., 3] = 0
    labels[..., 7][labels[..., 7] == 3] = 2
    assert slice_numbers(tmp_path, labels) == [1, 2, 4, 5, 6]


def test_an_open_ring_with_a_pinhole_is_still_open(tmp_path):
    labels = drawn_heart(slices=6)[1]
    labels[44:47, :51, 0] = 0
    labels[45, 83, 0] = 0
    assert slice_numbers(tmp_path, labels) == [1, 2, 3, 4, 5]


def test_a_binary_mask_with_a_stray_island_gives_the_same_walls(tmp_path):
    image, labels = drawn_heart()
    binary = (labels == 2).astype(np.uint8)
    binary[:2, :2] = 1
    walls = [ring.wall for ring in read_rings(*save_heart(tmp_path, image, binary))]
    assert np.array_equal(walls, labels.T == 2)


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda image, labels: (image, labels * 0), "no myocardium"),
        (lambda image, labels: (image[:46], labels[:46]), "closed ring in 0 of its 5"),
        (lambda image, labels: (image[..., :4], labels[..., :4]), "closed ring in 4 of its 4"),
        (lambda image, labels: (image[1:], labels), "has the shape"),
        (lambda image, labels: (np.stack([image] * 2, axis=3), labels), "one 3D frame"),
        (lambda image, labels: (image[..., 0], labels), "one 3D frame"),
        (lambda image, labels: (image * np.nan, labels), "missing or infinite"),
        (lambda image, labels: (labels, labels), "constant"),
        (lambda image, labels: (image, labels, (40, 40)), "pixels of 40 x 40 mm"),
    ],
)
def test_unusable_scans_say_why(tmp_path, spoil, reason):
    with pytest.raises(ScanError, match=reason):
        read_rings(*save_heart(tmp_path, *spoil(*drawn_heart())))


@pytest.mark.parametrize("kept", [0, 30, 2000, None])
def test_a_truncated_or_missing_file_is_named(tmp_path, kept):
    image, mask = save_heart(tmp_path, *drawn_heart())
    if kept is None:
        image.unlink()
    else:
        image.write_bytes(image.read_bytes()[:kept])
    with pytest.raises(ScanError, match=r"frame01\.nii\.gz cannot be used"):
        read_rings(image, mask)
