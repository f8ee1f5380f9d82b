import sys

import numpy as np
import pytest
from drawn_hearts import drawn_heart, save_heart

from neuroshoal.cardiac.run_lengths import run_features, runs
from neuroshoal.cardiac.textures import cooccurrence, describe, textures
from neuroshoal.errors import InputError

pytest.importorskip("skimage")

LEVELS = np.array([[1, 1, 2], [0, 1, 2], [3, 3, 1]], dtype=np.uint8)


@pytest.mark.parametrize(
    ("angle", "expected"),
    [
        (0, [(1, 1), (1, 1), (1, 2), (2, 1), (2, 1), (3, 2)]),
        (45, [(1, 1), (1, 3), (2, 1), (2, 1), (3, 1), (3, 1)]),
        (90, [(1, 1), (1, 1), (1, 2), (2, 2), (3, 1), (3, 1)]),
        (135, [(1, 1)] * 4 + [(2, 1)] * 2 + [(3, 1)] * 2),
    ],
)
def test_runs_of_a_small_picture(angle, expected):
    assert sorted(zip(*runs(LEVELS, angle), strict=True)) == expected


def test_run_features_of_a_small_picture():
    features = run_features(LEVELS, 0)
    assert features["long_runs"] == pytest.approx(12 / 6)
    assert features["short_runs"] == pytest.approx(4.5 / 6)
    assert features["run_percentage"] == pytest.approx(6 / 8)
    assert features["level_nonuniformity"] == pytest.approx((9 + 4 + 1) / 36)
    assert features["long_bright_runs"] == pytest.approx((1 + 1 + 4 + 4 + 4 + 36) / 6)


def test_cooccurrence_leaves_the_background_out():
    features = dict(cooccurrence(LEVELS))
    assert features["contrast_0deg_1px"] == pytest.approx((0 + 1 + 1 + 0 + 4) / 5)
    assert features["contrast_45deg_1px"] == pytest.approx(1 / 3)
    assert features["contrast_45deg_2px"] == 0


def test_stripes_show_in_their_own_direction():
    features = describe(np.tile([[1.0], [3.0]], (10, 20)))
    assert features["glcm_contrast_0deg_1px"] == 0
    assert features["glcm_contrast_90deg_1px"] == pytest.approx(11**2)  # 2 SD of 6, in 32 levels
    assert features["glrlm_long_runs_0deg"] == 20**2
    assert features["histogram_variance"] == pytest.approx(1)
    assert sum(value for name, value in features.items() if "lbp" in name) == pytest.approx(1)


def test_features_ignore_each_slices_gain_and_all_but_the_myocardium(tmp_path):
    image, labels = drawn_heart()
    image += np.random.default_rng(0).normal(0, 20, image.shape)
    features = textures(*save_heart(tmp_path, image, labels))
    assert sum(name.startswith("native_") for name in features) == 211
    assert sum(name.startswith("unrolled_") for name in features) == 211
    other = np.where(labels == 2, image * [8, 4, 1, 2, 8], np.nan)
    assert textures(*save_heart(tmp_path, other, labels)) == pytest.approx(features)


def test_a_missing_extra_stops_the_study_with_the_remedy(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "skimage", None)
    with pytest.raises(InputError, match="`cardiac` extra"):
        textures(*save_heart(tmp_path, *drawn_heart()))


@pytest.mark.parametrize("patient", ["011", "019", "030", "038", "070"])
def test_the_awkward_acdc_patients_have_finite_features(real_data, patient):
    """An open base, a tiny apex, a solid apex, fine pixels, and only six slices."""
    stem = real_data / f"acdc/patient{patient}/patient{patient}_frame01"
    features = textures(stem.with_suffix(".nii.gz"), stem.with_name(f"{stem.name}_gt.nii.gz"))
    assert np.isfinite(list(features.values())).sum() == 422
