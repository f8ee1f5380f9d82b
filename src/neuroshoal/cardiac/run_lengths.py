"""Grey-level run-length features, which scikit-image lacks."""

import numpy as np


def runs(levels: np.ndarray, angle: int) -> tuple[np.ndarray, np.ndarray]:
    """The level and length of each run at 0, 45, 90 or 135 degrees. Level 0 is background.

    Angles turn clockwise from the rows, as in scikit-image's co-occurrence matrices.
    """
    if angle in (0, 90):
        lines = list(levels if angle == 0 else levels.T)
    else:
        plane = levels if angle == 45 else levels[:, ::-1]
        lines = [plane.diagonal(k) for k in range(1 - plane.shape[0], plane.shape[1])]
    joined = np.concatenate([np.append(line, 0) for line in lines])
    starts = np.flatnonzero(np.diff(joined, prepend=0))
    level, length = joined[starts], np.diff(starts, append=len(joined))
    return level[level > 0], length[level > 0]


def run_features(levels: np.ndarray, angle: int) -> dict[str, float]:
    """The eleven usual features. Non-uniformities are per run, so area alone does not set them."""
    level, length = runs(levels, angle)
    high, long = level.astype(float) ** 2, length.astype(float) ** 2
    return {
        "short_runs": np.mean(1 / long),
        "long_runs": np.mean(long),
        "level_nonuniformity": np.sum((np.bincount(level) / len(level)) ** 2),
        "length_nonuniformity": np.sum((np.bincount(length) / len(length)) ** 2),
        "run_percentage": len(length) / length.sum(),
        "dark_runs": np.mean(1 / high),
        "bright_runs": np.mean(high),
        "short_dark_runs": np.mean(1 / (long * high)),
        "short_bright_runs": np.mean(high / long),
        "long_dark_runs": np.mean(long / high),
        "long_bright_runs": np.mean(long * high),
    }
