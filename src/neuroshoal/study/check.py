"""`neuroshoal check`: what a run would do and what is in its way, from headers alone."""

from collections.abc import Iterator

import pandas as pd
from tqdm import tqdm

from neuroshoal.atlas.atlas import load_atlas
from neuroshoal.cohort.features import load_features
from neuroshoal.cohort.participants import Problems
from neuroshoal.config import Config, Selection
from neuroshoal.connectome.headers import header_problem
from neuroshoal.errors import InputError
from neuroshoal.study.comparisons import follows_site, lopsided_sites, require_enough_people
from neuroshoal.study.plan import Plan
from neuroshoal.tables import listed

LISTED = 10


def check_study(config: Config, *, download: bool = False) -> Iterator[str]:
    """Yield the lines to print. Problems that stop the study are raised together, at the end."""
    plan = Plan(config, download)
    people = plan.roster.people
    found, stops = _read_headers(plan)
    reasons = people.reason.where(people.reason != "", people.id.map(found).fillna(""))
    usable = people[reasons == ""]

    if plan.kind == "demo":
        yield "Cohort: the simulated demo, as the config names no data"
    yield f"Rows: {len(people)}, of which {len(usable)} go on to quality control"
    yield f"Groups: {_counted(usable.group)}"
    if plan.roster.control:
        yield f"Control group: {plan.roster.control}"
    for name, values in plan.roster.covariates[reasons == ""].items():
        numeric = pd.api.types.is_numeric_dtype(values)
        spread = f"{values.min():g} to {values.max():g}" if numeric else _counted(values.dropna())
        yield f"Covariate {name}: {spread}; {values.isna().sum()} missing"
    if usable.site.nunique() > 1:
        yield f"Sites: {_counted(usable.site)}"
    if plan.kind == "features":
        names = load_features(config.cohort)[1].columns
        yield f"Features ({len(names)}): {listed(names, 5 * LISTED)}"
    yield from _exclusions(people.id[reasons != ""], reasons[reasons != ""])
    yield from _warnings(plan, usable)
    if usable.empty:
        stops.append(f"No scan can be used. For example: {reasons[plan.candidates.index[0]]}")
    else:
        with stops.noting():
            require_enough_people(usable, plan.groups, config)
    if stops:
        raise InputError(_distinct(stops))
    yield from _intentions(plan)


def _read_headers(plan: Plan) -> tuple[dict[str, str], Problems]:
    """Each scan's reason for exclusion, and the problems that stop the study."""
    found: dict[str, str] = {}
    stops = Problems()
    if plan.kind == "cardiac":
        from neuroshoal.cardiac.textures import require_skimage

        require_skimage()
    if plan.kind == "scans":
        atlas = load_atlas(plan.config.atlas)
        for id_, scan in tqdm(plan.roster.scans.items(), "headers", delay=5, mininterval=5):
            with stops.noting():
                found[id_] = header_problem(scan, atlas, plan.config)
    return found, stops


def _exclusions(ids: pd.Series, reasons: pd.Series) -> Iterator[str]:
    """A line for each kind of reason: what follows a colon is particular to the row."""
    kinds = reasons.groupby(reasons.str.split(": ").str[0], sort=False).groups
    for rows in list(kinds.values())[: 3 * LISTED]:
        yield f"Excluded ({len(rows)}): {listed(ids[rows].unique(), 5)}\n  {reasons[rows[0]]}"
    if len(kinds) > 3 * LISTED:
        yield "More rows are excluded for other reasons; a run lists them all in qc.tsv"


def _warnings(plan: Plan, usable: pd.DataFrame) -> Iterator[str]:
    for name, comparison in plan.comparisons.items():
        people = usable[usable.group.isin(comparison.classes)]
        if people.group.nunique() < 2:
            continue
        if follows_site(people):
            yield f"Warning: in {name}, diagnosis follows site entirely"
        elif sites := lopsided_sites(people):
            yield f"Warning: in {name}, these sites hold mostly one group: {listed(sites)}"
    if unused := set(plan.config.cohort.names.values()) - set(plan.roster.people.group):
        yield f"Warning: no row has the code that `cohort.names` gives for {listed(sorted(unused))}"
    selection = plan.config.selection
    if selection.method == "guided-nrsfsa" and selection.n_features != Selection().n_features:
        yield "Warning: guided-nrsfsa chooses its own length, and ignores `selection.n_features`"
    needed = 20 * len(plan.comparisons) - 1  # for a corrected p of 0.05
    if plan.config.evaluation.permutations < needed:
        yield f"Warning: a verdict needs `evaluation.permutations` of at least {needed}"


def _intentions(plan: Plan) -> Iterator[str]:
    config, evaluation = plan.config, plan.config.evaluation
    headline, *rivals = config.methods(covariates=not plan.roster.covariates.columns.empty)
    unread = sum(not path.exists() for path in plan.measurements.values())
    yield "A run would:"
    if plan.measurements:
        yield f"  read {unread} scans ({len(plan.measurements) - unread} are up to date)"
    yield f"  compare {', '.join(plan.comparisons)}"
    yield f"  select with {headline}, beside {', '.join(rivals) or 'no rival'}"
    yield (
        f"  test on {plan.sizing.folds} folds x {evaluation.repeats} repeat(s), "
        f"with up to {evaluation.permutations} permutations"
    )
    yield f"  write {config.results} and {config.reports / 'index.html'}"


def _distinct(stops: list[str]) -> str:
    """One line for each cause, which follows the file's path."""
    by_cause = {stop.split(": ", 1)[-1]: stop for stop in reversed(stops)}
    return "\n".join(list(by_cause.values())[::-1][:LISTED])


def _counted(values: pd.Series) -> str:
    counts = values.replace("", "(none)").value_counts().sort_index()
    return listed([f"{name} ({count})" for name, count in counts.items()], 5 * LISTED)
