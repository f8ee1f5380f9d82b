"""Time `parcellate` beside NiftiLabelsMasker, and beside inflating the same file.

The scans are simulated on the 2 mm grid. Each reader runs in a process of its own, after its
imports; the figures are its least CPU time and the whole process's peak memory.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nibabel as nib
import numpy as np
from isal import igzip

from neuroshoal import parcellate
from neuroshoal.atlas.atlas import aal90


def write_scan(path: Path, volumes: int, masked: bool) -> None:
    """Noise in float32, either everywhere or only in and around the atlas."""
    from scipy.ndimage import binary_dilation

    atlas, rng = aal90(), np.random.default_rng(0)
    brain = binary_dilation(atlas.labels > 0, iterations=2).ravel(order="F")
    header = nib.Nifti1Image(np.zeros((1, 1, 1), np.float32), atlas.affine).header
    header.set_data_shape((*atlas.labels.shape, volumes))
    with nib.openers.Opener(path, "wb") as stream:
        header.write_to(stream)
        for _ in range(volumes):
            volume = 1000 * brain + 40 * rng.random(brain.size, np.float32)
            stream.write((volume * brain if masked else volume).astype(np.float32).tobytes())


def inflate(path: Path) -> None:
    volume = bytearray(4 * 91 * 109 * 91)
    with igzip.open(path) as stream:
        while stream.readinto(volume):
            pass


def time_reader(name: str, path: Path, repeats: int) -> None:
    read = {"inflate": inflate, "parcellate": parcellate}.get(name)
    if read is None:
        from nilearn.maskers import NiftiLabelsMasker

        labels = nib.Nifti1Image(aal90().labels, aal90().affine)
        read = NiftiLabelsMasker(labels, standardize=None, reports=False).fit_transform
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        read(path)
        seconds.append(time.process_time() - start)
    # getrusage would count the parent's memory too.
    peak = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
    print(min(seconds), int(peak) / 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--volumes", type=int, default=200)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--readers", nargs="+", default=["parcellate", "inflate", "nilearn"])
    parser.add_argument("--time", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.time:
        time_reader(args.readers[0], args.time, args.repeats)
        return

    print("scan\treader\tseconds\trelative\tpeak_mb")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "bold.nii.gz")
        for scan in ("masked", "unmasked"):
            write_scan(path, args.volumes, scan == "masked")
            first = None
            for reader in args.readers:
                options = ["--time", path, "--readers", reader, "--repeats", str(args.repeats)]
                output = subprocess.check_output([sys.executable, __file__, *options])
                seconds, peak = map(float, output.split())
                first = first or seconds
                print(f"{scan}\t{reader}\t{seconds:.2f}\t{seconds / first:.2f}\t{peak:.0f}")


if __name__ == "__main__":
    main()
