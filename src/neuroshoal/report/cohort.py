"""The cohort's report: one page that holds every comparison."""

from pathlib import Path
from typing import Any

import yaml

from neuroshoal.files import read_arrays, write_text
from neuroshoal.report import charts
from neuroshoal.report.alignment import alignment
from neuroshoal.report.cardiac import cardiac_section
from neuroshoal.report.figures import Figures, remove_figures
from neuroshoal.report.findings import findings
from neuroshoal.report.members import exclusions, people, shareable_config
from neuroshoal.report.methods import Methods
from neuroshoal.report.rendering import records, render
from neuroshoal.report.results import Comparison, Study


def write_report(results: Path, reports: Path) -> None:
    """Write `reports/index.html`, and its figures as files under `reports/figures/`."""
    study, folder = Study(results), reports / "figures"
    stamp = "Simulated data" if study.about["simulated"] else ""
    remove_figures(folder)
    parts = [_part(study, one, Figures(folder / one.name, stamp)) for one in study.comparisons]
    settings = yaml.safe_dump(
        shareable_config(study),
        default_flow_style=None,
        sort_keys=False,
        allow_unicode=True,
        width=80,
    )
    page = render(
        "cohort.html",
        study=study,
        simulated=study.about["simulated"],
        noun="connection" if study.has_brain else "feature",
        parts=parts,
        cohort_charts=_cohort_charts(study, Figures(folder, stamp)),
        exclusions=exclusions(study),
        people=people(study),
        methods=Methods(study),
        settings=settings,
    )
    write_text(reports / "index.html", page)


def _part(study: Study, comparison: Comparison, figures: Figures) -> dict[str, Any]:
    """What the templates need to show one comparison."""
    sweeps = comparison["optimistic"]
    wanted = {
        charts.roc: True,
        charts.calibration: len(comparison.groups) == 2,
        charts.permutations: comparison.summary["tested_auc"] is not None,
        charts.convergence: len(comparison["convergence"]) > 0,
        charts.radius: sweeps["epsilon"].notna().any(),
    }
    best = sweeps.sort_values(["accuracy", "n_features"], ascending=[False, True], kind="stable")
    return {
        "comparison": comparison,
        "summary": comparison.summary,
        "anchor": f"c{study.comparisons.index(comparison) + 1}",
        "best": comparison.headline,
        "shuffles_as_good": comparison.shuffles_as_good,
        "metrics": {row["method"]: row for row in records(comparison["metrics"])},
        "differences": {row["method"]: row for row in records(comparison["differences"])},
        "optimistic": records(best.drop_duplicates("method").sort_index()),
        "findings": findings(study, comparison, figures),
        "cardiac": cardiac_section(comparison, figures) if study.about["kind"] == "cardiac" else "",
        "charts": {
            draw.__name__: figures.chart(draw, comparison) for draw in wanted if wanted[draw]
        },
    }


def _cohort_charts(study: Study, figures: Figures) -> dict[str, str]:
    drawn = {}
    if study.has_brain:
        if study.included["mean_fd"].notna().any():
            drawn["motion"] = figures.chart(charts.motion, study.included)
        if "scan" in (arrays := read_arrays(study.folder / "alignment.npz")):
            drawn["alignment"] = figures.chart(alignment, arrays, study.shows_ids)
    return drawn
