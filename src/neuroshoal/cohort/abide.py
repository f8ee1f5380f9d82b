"""The public ABIDE I cohort, through nilearn's fetcher."""

from pathlib import Path

from neuroshoal.config import Cohort
from neuroshoal.errors import InputError
from neuroshoal.tables import read_user_table

_TABLE = "ABIDE_pcp/Phenotypic_V1_0b_preprocessed1.csv"
_SERIES = "ABIDE_pcp/cpac/filt_noglobal"
_DEFAULTS = {
    "id": "FILE_ID",
    "diagnosis": "DX_GROUP",
    "names": {"1": "ASD", "2": "Control"},
    "site": "SITE_ID",
    "motion": "func_mean_fd",
}


def fetch_abide(cohort: Cohort, folder: Path) -> Cohort:
    """Download what `folder` lacks of ABIDE's band-passed AAL series, and describe the cohort.

    Options that `cohort` leaves at their defaults become ABIDE's own columns.
    """
    if not _is_complete(folder):
        _download(folder)
    update = {
        key: own for key, own in _DEFAULTS.items() if getattr(cohort, key) == getattr(Cohort(), key)
    }
    if "diagnosis" not in update and cohort.diagnosis != _DEFAULTS["diagnosis"]:
        update.pop("names", None)
    elif cohort.control is None:
        update["control"] = "2"
    literal = str(folder / _SERIES).replace("{", "{{").replace("}", "}}")
    files = {
        "participants": cohort.participants or folder / _TABLE,
        "scans": literal + "/{FILE_ID}_rois_aal.1D",
    }
    return cohort.model_copy(update={**update, **files, "fetch": None})


def _is_complete(folder: Path) -> bool:
    if not (folder / _TABLE).exists():
        return False
    names = set(read_user_table(folder / _TABLE, ["FILE_ID"])["FILE_ID"]) - {"no_filename"}
    return all((folder / _SERIES / f"{name}_rois_aal.1D").exists() for name in names)


def _download(folder: Path) -> None:
    from nilearn.datasets import fetch_abide_pcp

    try:
        # By default it takes unfiltered images, and only of people whom every rater passed.
        fetch_abide_pcp(
            data_dir=folder,
            pipeline="cpac",
            band_pass_filtering=True,
            global_signal_regression=False,
            derivatives=["rois_aal"],
            quality_checked=False,
        )
    except OSError as error:
        raise InputError(
            f"ABIDE could not be downloaded into {folder} ({error}). Run again on a machine with "
            "internet access; the files that have arrived are kept."
        ) from None
