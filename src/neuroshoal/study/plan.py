"""What a run will do: its jobs, and the name of every file that they write.

Working files are named by a digest of all that they depend on. A changed scan, row or option
therefore names a file that does not exist yet, whatever the clock or Snakemake's records say.
The Snakefile makes a plan at every start, so this module imports nothing slow.
"""

import os
from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from math import ceil
from pathlib import Path

from neuroshoal.cohort.abide import fetch_abide
from neuroshoal.cohort.loading import load_roster
from neuroshoal.cohort.roster import Scan
from neuroshoal.cohort.simulated import simulated_roster
from neuroshoal.config import Config
from neuroshoal.errors import InputError
from neuroshoal.files import digest
from neuroshoal.study.comparisons import comparisons, require_enough_people
from neuroshoal.study.sizing import Sizing

BATCH_BYTES = 20e9
BATCH_SCANS = 10_000


class Plan:
    """A study's roster, comparisons and files. `download` lets it fetch a public cohort."""

    def __init__(self, config: Config, download: bool = False) -> None:
        if config.cohort.fetch:
            downloads = Path(os.environ.get("NILEARN_DATA", "~/nilearn_data")).expanduser()
            cohort = fetch_abide(config.cohort, downloads.absolute(), download=download)
            config = config.model_copy(update={"cohort": cohort})
        self.config = config
        self.kind = config.cohort.kind
        self.has_edges = self.kind in ("demo", "scans")
        self.results, self.reports = _output_folder(config.results), _output_folder(config.reports)
        self.work = self.results / "work"
        self.simulated = self.results / "simulated"
        self.matrix = self.results / ("connectomes.npz" if self.has_edges else "features.npz")
        self.selected_table = "selected_edges.tsv" if self.has_edges else "selected_features.tsv"
        wanted = config.evaluation.paper_protocol
        self.sweeps_radii = self.kind == "features" if wanted is None else wanted
        if self.kind == "demo":
            self.roster = simulated_roster(self.simulated)
        else:
            self.roster = load_roster(config.cohort)
        self._require_inputs_elsewhere()
        self.candidates = self.roster.people[self.roster.people.reason == ""]
        self.comparisons = {
            comparison.name: comparison
            for comparison in comparisons(self.candidates, self.roster.control, config)
        }
        self.groups = set(self.candidates.group)
        require_enough_people(self.candidates, self.groups, config)
        self.sizing = Sizing(config, self.candidates)

    def _require_inputs_elsewhere(self) -> None:
        """Result files have common names, such as `groups.tsv`, and must replace no input."""
        cohort, results = self.config.cohort, self.results.resolve()
        inputs = [cohort.participants, cohort.features, *dict(self.config.atlas).values()]
        inputs += [scan.runs[0].path for scan in list(self.roster.scans.values())[:1]]
        for path in (path.resolve() for path in inputs if path):
            if path.is_relative_to(results) and not path.is_relative_to(results / "simulated"):
                raise InputError(
                    f"The input {path} lies inside the results folder, where a run could replace "
                    "it. Set `results` to a folder of its own."
                )

    @cached_property
    def _states(self) -> dict[str, list[tuple]]:
        """The files of each scan. The demo's do not exist yet, and never change."""
        state = (lambda path: (path.name, 0)) if self.kind == "demo" else _file_state
        return {id_: list(map(state, _files_read(scan))) for id_, scan in self.roster.scans.items()}

    @cached_property
    def measurements(self) -> dict[str, Path]:
        """Where each scan's series are kept. They depend on neither its diagnosis nor the seed."""
        config = self.config
        atlas = [_file_state(path) for _, path in config.atlas if path]
        settings = digest(
            _code_state("atlas", "connectome", "cardiac"),
            atlas,
            config.denoising,
            config.cohort.tr,
            config.cohort.regions_in,
        )
        folder = self.work / "scans"
        return {
            id_: folder / f"{digest(settings, states)}.npz" for id_, states in self._states.items()
        }

    @cached_property
    def batches(self) -> dict[str, list[Scan]]:
        """Scans by job. A scan's id picks its batch, so a new scan disturbs only one."""
        size = sum(state[1] for states in self._states.values() for state in states)
        needed = ceil(max(size / BATCH_BYTES, len(self._states) / BATCH_SCANS, 1))
        count = 1 << (needed - 1).bit_length()
        buckets = defaultdict(list)
        for id_, scan in self.roster.scans.items():
            buckets[int(digest(id_), 16) % count].append(scan)
        return {
            digest(sorted(self.measurements[scan.id].name for scan in scans)): scans
            for scans in buckets.values()
        }

    @cached_property
    def keys(self) -> dict[str, str]:
        """Each stage's digest."""
        config, roster, evaluation = self.config, self.roster, self.config.evaluation
        cohort = digest(
            _code_state(""),
            roster.people.to_csv(),
            roster.covariates.to_csv(),
            roster.control,
            [path.name for path in self.measurements.values()],
            config.cohort.features and _file_state(config.cohort.features),
            [config.cohort, config.quality, config.export],
        )
        method = [config.adjustment, config.selection, evaluation.svm_grid]
        fits = digest(cohort, method, evaluation.folds, config.seed)
        participants = config.cohort.participants and _file_state(config.cohort.participants)
        everything = digest(cohort, config, participants)
        return {
            "cohort": cohort,
            "folds": digest(fits, evaluation.repeats, evaluation.compare),
            "permutations": digest(fits, evaluation.permutations),
            "summary": everything,
            "report": everything,
        }

    def stamp(self, stage: str) -> Path:
        """A file whose name says which inputs a stage's fixed-name results came from."""
        folder = self.reports / ".work" if stage == "report" else self.work / stage
        return folder / f"{self.keys[stage]}.done"

    def batch_file(self, batch: str) -> Path:
        return self.work / "scans" / f"{batch}.done"

    def shard_file(self, stage: str, comparison: str, shard: int | str) -> Path:
        """A part of the `folds` or `permutations` of one comparison."""
        return self.work / stage / f"{self.keys[stage]}-{comparison}" / f"{shard}.npz"

    def shard_files(self, stage: str, comparison: str | None = None) -> list[Path]:
        return [
            self.shard_file(stage, name, shard)
            for name in ([comparison] if comparison else self.comparisons)
            for shard in range(self.sizing.shards[stage])
        ]

    def result_files(self, name: str) -> list[Path]:
        return [self.results / comparison / name for comparison in self.comparisons]


def _files_read(scan: Scan) -> list[Path]:
    """A scan's files, the other parts of an Analyze image, and the confounds' description."""
    files = scan.files
    for run in scan.runs:
        if run.path.suffix.lower() in (".hdr", ".img"):
            files += [run.path.with_suffix(suffix) for suffix in (".hdr", ".img", ".mat")]
        if run.confounds:
            files.append(run.confounds.with_suffix(".json"))
    return files


def _code_state(*packages: str) -> str:
    """Of the source itself, since a `git pull` can change results without a new version."""
    root = Path(__file__).parents[1]
    paths = sorted(path for package in packages for path in (root / package).rglob("*.py"))
    return digest([path.read_text(encoding="utf-8") for path in paths])


def _file_state(path: Path) -> tuple:
    """Enough to notice any change without reading. The change time catches restored mtimes."""
    with suppress(OSError):
        status = path.stat()
        return str(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return str(path), 0


def _output_folder(folder: Path) -> Path:
    """Relative to the working directory where that is shorter, as Snakemake's targets are."""
    path = min(Path(os.path.relpath(folder)), folder, key=lambda path: len(path.parts))
    if set(str(path)) & set("{}<>"):
        raise InputError(
            f"Snakemake would read the brackets in `{path}` as a wildcard. "
            "Choose `results` and `reports` folders without { } < or >."
        )
    return path
