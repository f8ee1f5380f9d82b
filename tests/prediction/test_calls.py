import numpy as np
import pandas as pd
import pytest
from resting_series import edges_of, people_with_traits, without_global_signal
from scipy.signal import lfilter
from scipy.special import expit, logit
from studies import run_study, write_config

from neuroshoal import load_model, load_results
from neuroshoal.connectome.digests import ScanDigests
from neuroshoal.connectome.repeats import edge_noise
from neuroshoal.errors import InputError
from neuroshoal.evaluation.explanation import Reference
from neuroshoal.files import read_table
from neuroshoal.prediction.intake import doubts_of_edges
from neuroshoal.prediction.local_reference import Adaptation
from neuroshoal.prediction.predict import write_predictions
from neuroshoal.results.calls import chance_right, with_calls
from neuroshoal.results.summary import Calls, ControlScores, TrackRecord


def test_scores_that_look_alike_get_the_same_call(model):
    scores = pd.DataFrame({"score": np.linspace(0, 1, 2001)})
    called = with_calls(scores, [{}] * len(scores), load_model(model).description)
    by_look = called.groupby(scores.score.map("{:.2f}".format)).inconclusive.mean()
    assert set(by_look) == {0, 1}
    assert by_look.index[by_look == 1].tolist() == [f"0.{n}" for n in range(40, 61)]


def test_the_models_record_counts_the_calls_of_its_pages(model):
    description = load_model(model).description
    people = load_results(model.parents[1])[model.parent.name].people
    made = people.predicted.where(~people.inconclusive, "inconclusive").str.lower()
    for group, calls in (("Patient", "patients"), ("Control", "controls")):
        counts = getattr(description.track_record, calls).model_dump()
        assert counts == {call: (made[people.truth == group] == call).sum() for call in counts}

    patients, controls = (
        Calls(patient=a, inconclusive=3000, control=7000 - a) for a in (5000, 1000)
    )
    description.track_record = TrackRecord(patients=patients, controls=controls, sites={})
    assert chance_right(description, 0.9) == pytest.approx(5 / (5 + 9), abs=1e-3)
    assert chance_right(description, 0.1) == pytest.approx(54 / (54 + 2), abs=1e-3)


@pytest.mark.parametrize("site", [None, "West"])
def test_an_unknown_or_unstated_site_gets_a_score_and_no_call(model, unseen, tmp_path, site):
    scored = write_predictions(model, unseen.path[:6], tmp_path, site=site)
    assert scored.score.notna().all() and (scored.cause == "site").all()
    assert scored.inconclusive.all()
    assert not write_predictions(model, unseen.path[:6], tmp_path, site="north").inconclusive.all()


def test_training_names_the_scanner_of_a_model_that_had_only_one(model, unseen, tmp_path):
    with pytest.raises(InputError, match="several sites, so name one: North"):
        write_predictions(model, unseen.path[:1], tmp_path, site="training")
    saved = load_model(model)
    saved.description.track_record.sites["North"].n = 9
    assert not saved.knows("North") and saved.knows("south")
    for sites in ([], ["North"]):
        saved.description.sites = sites
        known = [site for site in ("", "West", "North", "Training") if saved.knows(site)]
        assert known == [*sites, "Training"]


def test_a_reference_undoes_a_scanner_that_makes_everyone_look_ill(
    model, unseen, saved_as, tmp_path
):
    series = [np.load(path) for path in unseen.path]
    series = [(scan - scan.mean(axis=0)) / scan.std(axis=0) for scan in series]
    is_patient = (unseen.diagnosis == "Patient").to_numpy()
    edges, shift = edges_of(series), np.zeros((90, 90))
    listed = load_model(model).listed.classifier.columns
    difference = (edges[is_patient].mean(axis=0) - edges[~is_patient].mean(axis=0))[listed]
    shift[tuple(ends[listed] for ends in np.triu_indices(90, 1))] = difference
    paths = np.array(
        [
            saved_as(f"{n}.npy", scan + 0.6 * scan @ (shift + shift.T))
            for n, scan in enumerate(series)
        ]
    )
    reference, healthy, ill = paths[~is_patient][:10], paths[~is_patient][10:], paths[is_patient]
    out = tmp_path / "out"
    alone = write_predictions(model, healthy, out, site="West")
    assert (alone.score > 0.6).mean() > 0.6

    adapted = write_predictions(model, healthy, out, site="West", reference=reference)
    assert (adapted.score > 0.6).mean() <= 0.2 and (adapted.reference == 10).all()
    later = write_predictions(model, [*ill[:10], reference[0]], out, site="west")  # remembered
    assert later.score[:10].mean() > adapted.score.mean() + 0.3
    assert not later.inconclusive.all() and later.cause[10] == "reference scan"
    totals = read_table(out / "explanations.tsv").groupby("id").contribution.sum()
    np.testing.assert_allclose(expit(totals[later.id]), later.score, atol=1e-6)
    assert write_predictions(model, ill[:1], out, site="East").cause.item() == "site"
    assert write_predictions(model, ill[:1], out, reference=reference).cause.item() != "site"
    assert write_predictions(model, ill[:1], out).cause.item() == "site"


def test_a_reference_needs_ten_different_new_people(model, unseen, saved_as, tmp_path):
    nine, scan = unseen.path[1:10].tolist(), unseen.path[:1]
    training = next(model.parents[2].glob("data/sub-001*"))
    for tenth, why in [(training, "trained on"), (saved_as("c.npy", np.load(nine[0])), "a copy")]:
        with pytest.raises(InputError, match=f"(?s)and has 9.*{why}"):
            write_predictions(model, scan, tmp_path / "out", site="W", reference=[*nine, tenth])
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("shift", "spread"), [(0, 1), (3, 1), (-2, 1.2)])
def test_adapted_controls_are_flagged_as_often_as_the_training_ones(shift, spread):
    rng, usual, limit = np.random.default_rng(0), ControlScores(mean=-0.5, variance=1), logit(0.6)
    flagged, errors, stated = [], [], []
    for _ in range(500):
        adaptation = Adaptation.of(rng.normal(shift, spread, 10), usual)
        flagged.append(np.mean(adaptation.log_odds(rng.normal(shift, spread, 50)) > limit))
        errors.append(adaptation.log_odds(np.array(shift)) - usual.mean)
        stated.append(adaptation.variance(np.array(0)))
    assert np.mean(flagged) == pytest.approx(0.183, abs=0.03)
    assert np.mean(stated) == pytest.approx(np.var(errors), rel=0.25)


def test_a_training_scan_gets_no_call_in_any_format(model, saved_as, tmp_path):
    training = np.load(next(model.parents[2].glob("data/sub-001*")))
    np.savetxt(tmp_path / "text.txt", np.corrcoef(training.T), fmt="%.5f")
    scans = [saved_as("renamed.npy", training), tmp_path / "text.txt"]
    scored = write_predictions(model, scans, tmp_path / "out", site="North")
    assert (scored.cause == "training scan").all() and scored.inconclusive.all()


@pytest.mark.parametrize("regions", [4, 90])
def test_digests_know_copies_and_no_strangers(regions):
    edges = edges_of(people_with_traits(200, regions, volumes=60))
    digests = ScanDigests.of(edges[:100])
    assert digests.holds(edges.round(4)).tolist() == [True] * 100 + [False] * 100


def test_noise_grows_as_a_scan_gets_shorter_or_slower():
    scans = people_with_traits(10, 30, volumes=400)
    full, half, slow = (
        np.mean([edge_noise(change(scan)) for scan in scans])
        for change in (np.copy, lambda x: x[:200], lambda x: lfilter([1], [1, -0.8], x, axis=0))
    )
    assert half / full == pytest.approx(2, rel=0.25) and slow > 2 * full


def test_the_range_holds_the_other_halfs_score(model, unseen, saved_as, tmp_path):
    paths = [
        saved_as(f"{number}{side}.npy", half)
        for number, path in enumerate(unseen.path)
        for side, half in zip("ab", np.array_split(np.load(path), 2), strict=True)
    ]
    series = np.load(unseen.path[0])
    paths += [unseen.path[0], saved_as("matrix.npy", np.corrcoef(series.T))]
    scored = write_predictions(model, paths, tmp_path / "out")
    halves = scored[:-2].dropna(subset="score")
    other = scored.score[halves.index ^ 1].to_numpy()
    held = ((halves.score_low <= other) & (other <= halves.score_high))[~np.isnan(other)]
    assert len(held) > 60 and 0.8 <= held.mean() <= 0.98
    widths = logit(scored.score_high) - logit(scored.score_low)
    assert widths[-2:].max() < widths[:-2].median() and widths[-2:].min() > 0


def test_the_normal_range_allows_for_the_luck_of_selection():
    rng, y, held = np.random.default_rng(0), np.arange(60) % 2, []
    for _ in range(10):
        X = rng.normal(size=(60, 4000))
        selected = X[:, np.argsort(-np.abs((y - 0.5) @ X / X.std(0)))[:40]]
        low, _, high = Reference.of(selected, y).percentiles
        new = rng.normal(size=(100, 40))
        held.append(np.mean((low < new) & (new < high)))
    assert np.mean(held) == pytest.approx(0.95, abs=0.015)


def quick_study(folder, names):
    """The results of the scans `<name>.npy`, who are controls and patients in turn."""
    diagnoses = np.resize(["Control", "Patient"], len(names))
    table = pd.DataFrame({"participant_id": names, "diagnosis": diagnoses})
    table.to_csv(folder / "people.csv", index=False)
    config = write_config(
        folder / "study.yaml",
        cohort={"participants": "people.csv", "scans": "{participant_id}.npy"},
        selection={"method": "f-score"},
        evaluation={"folds": 2, "permutations": 0, "compare": []},
    )
    return run_study(config)


def test_a_mirrored_or_otherwise_processed_scan_gets_no_call(tmp_path, saved_as):
    series = people_with_traits(31, 90)
    names = [saved_as(f"{number}.npy", scan).stem for number, scan in enumerate(series[:30])]
    results = quick_study(tmp_path, names)
    saved, new = load_model(results / "Patient_vs_Control/model.npz"), series[30]
    changed = [new, new[:, np.arange(90) ^ 1], without_global_signal(new)]
    plain, mirrored, regressed = doubts_of_edges(saved, edges_of(changed))
    assert not plain and "mirrored" in mirrored and "signal_regression" in regressed
    passing = saved.description.model_copy(update={"tests": {}, "personal_test": "list"})
    passing.verdict = "better than chance"
    called = with_calls(pd.DataFrame({"score": [0.9] * 3}), [plain, mirrored, regressed], passing)
    assert called.inconclusive.tolist() == [False, True, True]


def test_a_cohort_of_matrices_gives_the_range_between_two_people(tmp_path, saved_as):
    names = [
        saved_as(f"{number}.npy", np.corrcoef(scan.T)).stem
        for number, scan in enumerate(people_with_traits(17, 90))
    ]
    pair = load_results(quick_study(tmp_path, names[:16]))["Patient_vs_Control"]
    log_odds = logit(pair.people.score)
    spread = (log_odds - log_odds.groupby(pair.people.truth).transform("mean")).std()
    new = write_predictions(pair.folder / "model.npz", [tmp_path / "16.npy"], tmp_path / "out")
    for rows in (pair.people, new):
        half = logit(rows.score_high) - logit(rows.score)
        np.testing.assert_allclose(half, 1.645 * np.sqrt(2) * spread, rtol=1e-3)
