import shutil
from base64 import b64decode

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from report_pages import HOSTILE_GROUP, HOSTILE_ID, HOSTILE_SITE, parse, words
from studies import run_study, write_config

from neuroshoal.files import read_table

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")

# Pairs of texts in one drawing whose boxes meet, each box in the frame of the other text.
OVERLAPS = """svg => {
  const texts = [...svg.querySelectorAll("text")];
  const reaches = (a, b) => {
    const [own, other] = [a.getBBox(), b.getBBox()];
    const into = a.getCTM().inverse().multiply(b.getCTM());
    const corners = [0, other.width].flatMap((dx) => [0, other.height].map(
      (dy) => new DOMPoint(other.x + dx, other.y + dy).matrixTransform(into)));
    const meets = (values, low, size) =>
      Math.max(...values) > low + 0.5 && Math.min(...values) < low + size - 0.5;
    return meets(corners.map((p) => p.x), own.x, own.width)
      && meets(corners.map((p) => p.y), own.y, own.height);
  };
  return texts.flatMap((a, i) => texts.slice(0, i)
    .filter((b) => reaches(a, b) && reaches(b, a)).map((b) => [a.textContent, b.textContent]));
}"""


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        flags = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
        yield driver.chromium.launch(executable_path=CHROMIUM, args=flags)


@pytest.fixture
def page(browser):
    """A tablet's page that fails the test on any request, console message, error or dialog."""
    page = browser.new_page(viewport={"width": 768, "height": 1024})
    events, requests = [], []
    for kind in ("console", "pageerror"):
        page.on(kind, lambda event: events.append(str(event)))
    page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: requests.append((request.url, request.resource_type)))
    yield page
    page.close()
    assert not events
    assert all(url.startswith("file:") and kind == "document" for url, kind in requests)


def open_report(page, folder):
    page.goto((folder / "reports/index.html").as_uri())
    page.evaluate("document.querySelectorAll('details').forEach((fold) => fold.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 768


def assert_no_labels_overlap(page):
    drawings = page.locator("svg.brain, svg.ring, .space svg").all()
    assert drawings
    for drawing in drawings:
        assert drawing.locator("text.label").count() > 1
        assert drawing.evaluate(OVERLAPS) == []


def test_the_table_searches_sorts_and_leads_to_a_person(page, study):
    open_report(page, study)
    visible = page.locator("#people tbody tr:visible")
    assert visible.count() == 60
    page.get_by_role("button", name="Score").click()
    scores = page.locator("#people td:nth-child(4)").all_text_contents()
    assert scores == [*sorted(scores[:58], key=float), "", ""]
    page.get_by_role("searchbox").fill("EXCLUDED")
    assert visible.count() == 2
    page.get_by_role("searchbox").fill("sub-004 patient")
    visible.get_by_role("link").click()
    playwright.expect(page.locator("h1")).to_have_text("sub-004")
    assert_no_labels_overlap(page)
    page.get_by_role("link", name="The cohort's report").click()
    playwright.expect(page.locator("h1")).to_contain_text("Brain connectivity")


def test_the_3d_view_turns_and_keeps_its_sides(page, study):
    open_report(page, study)
    view = page.locator(".space svg")

    def across(selector, text):
        return view.locator(selector, has_text=text).bounding_box()["x"]

    for button in ("From above", "From behind"):
        page.get_by_role("button", name=button).click()
        hippocampi = [across("circle", f"{side} hippocampus") for side in ("Left", "Right")]
        assert across(".side", "L") < hippocampi[0] < hippocampi[1]
    page.get_by_role("button", name="From the left").click()
    assert across(".side", "front") < across("circle", "Left angular") < across(".side", "back")

    before, box = view.inner_html(), view.bounding_box()
    page.mouse.move(box["x"] + 100, box["y"] + box["height"] - 20)
    page.mouse.down()
    page.mouse.move(box["x"] + 180, box["y"] + box["height"] - 40)
    page.mouse.up()
    dragged = view.inner_html()
    view.press("ArrowLeft")
    assert len({before, dragged, view.inner_html()}) == 3
    assert_no_labels_overlap(page)


def test_hostile_ids_and_labels_are_shown_as_text(page, hostile_study):
    open_report(page, hostile_study)
    assert HOSTILE_GROUP in page.locator("h1").inner_text()
    assert HOSTILE_SITE in page.locator("table.subgroups").first.inner_text()
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
    chart = page.get_by_alt_text("Motion in the analysed scans").get_attribute("src")
    assert HOSTILE_GROUP in words(parse(b64decode(chart.split(",")[1]).decode()))
    assert_no_labels_overlap(page)

    page.get_by_role("searchbox").fill("onerror")
    page.locator("#people tbody tr:visible").get_by_role("link").click()
    playwright.expect(page.locator("h1")).to_have_text(HOSTILE_ID)
    assert HOSTILE_SITE in page.locator(".lead").inner_text()
    assert page.locator(".outcome").count() == 2


@pytest.mark.parametrize("networks", [True, False])
def test_400_regions_are_drawn_without_overlap(page, tmp_path, networks):
    random = np.random.default_rng(0)
    affine = np.diag([14.0, 15.0, 18.0, 1.0])
    affine[:3, 3] = -49, -85, -15
    labels = np.arange(1, 401, dtype=np.int16).reshape(8, 10, 5)
    nib.save(nib.Nifti1Image(labels, affine), tmp_path / "atlas.nii")
    regions = pd.DataFrame({"index": range(1, 401)}).assign(
        name=lambda t: t.index.map(str) + "'<a>"
    )
    if networks:
        regions["network"] = random.choice(["Default", *(f"Network {k}" for k in range(16))], 400)
    regions.to_csv(tmp_path / "atlas.tsv", sep="\t", index=False)
    people = pd.DataFrame({"participant_id": range(18), "diagnosis": ["Control", "AD"] * 9})
    people.to_csv(tmp_path / "people.tsv", sep="\t", index=False)
    for number in people.participant_id:
        np.save(tmp_path / f"{number}.npy", random.normal(size=(60, 400)))
    config = write_config(
        tmp_path / "study.yaml",
        cohort={"participants": "people.tsv", "scans": "{participant_id}.npy"},
        atlas={"image": "atlas.nii", "table": "atlas.tsv"},
        selection={"method": "f-score", "n_features": 60},
        evaluation={"folds": 3, "permutations": 0, "compare": []},
    )
    edges = read_table(run_study(config, report=True) / "AD_vs_Control/selected_edges.tsv")
    open_report(page, tmp_path)
    assert_no_labels_overlap(page)
    connected = len({*edges.region_a, *edges.region_b})
    assert page.locator("[data-view='From above'] .label").count() == connected
    assert page.locator(".ring .label").count() == connected
    assert ("DMN" in page.inner_text("main")) == networks
