"""Short-axis stacks whose myocardium holds a known pattern."""

import nibabel as nib
import numpy as np


def pattern(turn, depth, index):
    """Brightness at an angle clockwise from the top, a depth in the wall, and a slice."""
    return 300 + 40 * np.sin(turn) + 20 * np.cos(3 * turn) + 30 * depth + 10 * index


def drawn_heart(zooms=(1.0, 1.0), slices=5, thickness=12.0):
    """An image and its ACDC labels, off-centre, as x (right) by y (down) by slice."""
    x, y = np.meshgrid(
        np.arange(-45, 60, zooms[0]), np.arange(-51, 45, zooms[1]), indexing="ij", sparse=True
    )
    index = np.arange(slices)
    depth = (np.hypot(x, y)[..., None] - np.linspace(26, 14, slices)) / thickness
    labels = np.select([depth < 0, depth < 1], [3, 2], 0).astype(np.uint8)
    wall = pattern(np.arctan2(x, -y)[..., None], depth, index)
    return np.where(labels == 2, wall, 2000.0), labels


def save_heart(folder, image, labels, zooms=(1.0, 1.0), units="unknown"):
    """Write both as ACDC does: right zooms in the header, and an affine that claims 1 mm."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{folder.name}_frame01{end}.nii.gz" for end in ("", "_gt")]
    for path, volume in zip(paths, (image, labels), strict=True):
        stored = nib.Nifti1Image(volume, np.diag([-1.0, -1, 1, 1]))
        stored.header["pixdim"][1:3] = zooms
        stored.header.set_xyzt_units(units)
        stored.to_filename(path)
    return paths
