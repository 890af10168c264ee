"""The static site of 300 lab models, in real Chromium, as its readers use it."""

import json
import os
import re
import subprocess
import sys
from datetime import timedelta
from html import unescape
from importlib.metadata import version
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from chromium import browser as browser
from lab_site import LONG_NAME
from lab_site import site as site
from site_helpers import MARKUP, page_of, with_a_behaviour_swap
from suites import reference_rows

from tokenprint.findings import when
from tokenprint.reports.site import render_site
from tokenprint.reports.site.answers import answer_for
from tokenprint.reports.site.pages import render_index
from tokenprint.reports.wording import is_contradicted
from tokenprint.verdicts.schema import Report

pytestmark = pytest.mark.real

DESKTOP, PHONE = 1280, 320
HEIGHTS = {DESKTOP: 800, PHONE: 640}
in_every_view = pytest.mark.parametrize(
    "view",
    [{"width": w, "color_scheme": s} for w in (DESKTOP, PHONE) for s in ("light", "dark")],
    ids=lambda view: "-".join(map(str, view.values())),
)


@pytest.fixture(scope="module")
def behaviour_site(site):
    models = [site.model(name) for name in ("a", "b", "swapped-earlier")]
    report = site.report.model_copy(update={"models": models, "groups": site.report.groups[:4]})
    unlinked = [model.model_copy(update={"neighbours": []}) for model in models]
    return site.showing(with_a_behaviour_swap(report.model_copy(update={"models": unlinked}), "a", "b"), "behaviour")


@pytest.fixture
def visit(browser, site):
    """Opens pages, and fails the test on any console error, dialog or request beyond the folder."""
    mishaps, contexts, home = [], [], site.folder.parent.as_uri()

    def open_page(name, width=DESKTOP, **options):
        size = {"width": width, "height": HEIGHTS[width]}
        contexts.append(browser.new_context(viewport=size, offline=True, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        page.on("console", lambda message: mishaps.append(message.text))
        page.on("pageerror", lambda error: mishaps.append(error))
        page.on("dialog", lambda dialog: (mishaps.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url.startswith(home) or mishaps.append(request.url))
        page.goto(name if name.startswith(home) else site.url(name))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert mishaps == []


def column(page, number):
    cells = page.locator(f".verdicts tbody tr > :nth-child({number})")
    return [cell.strip() for cell in cells.all_text_contents()]


def follow(page, link):
    """By keyboard."""
    with page.expect_navigation():
        link.press("Enter")


def is_on_screen(page, selector):
    return page.locator(selector).first.evaluate(
        "each => (({top, bottom}) => top >= 0 && bottom <= innerHeight && bottom > top)(each.getBoundingClientRect())"
    )


def open_everything(page):
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")


# Each date, and each hyphenated word, that lies on two lines although one line of its container could hold it.
BROKEN_WORDS = r"""() => {
  const broken = [], texts = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const node = texts.currentNode, block = node.parentElement.closest("p, li, td, th, dd, dt, h1, summary, pre");
    for (const word of block ? node.data.matchAll(/\d{4}-\d\d-\d\d \d\d:\d\d UTC|lab\/[\w.-]+|\w+-[\w.-]*\d/g) : []) {
      const range = new Range();
      range.setStart(node, word.index);
      range.setEnd(node, word.index + word[0].length);
      const boxes = [...range.getClientRects()], width = boxes.reduce((sum, box) => sum + box.width, 0);
      const isSplit = boxes.some((box) => Math.abs(box.top - boxes[0].top) > box.height / 2);
      if (isSplit && width < block.clientWidth - 30 && !node.parentElement.closest(".string")) broken.push(word[0]);
    }
  }
  return broken;
}"""


# axe takes many seconds over hundreds of rows that differ only in their text.
KEEP_ONE_ROW_OF_EACH_KIND = """() => {
  const seen = new Set();
  for (const row of document.querySelectorAll("tbody tr, details li")) {
    const parts = [row.closest("table, ul, ol"), ...row.querySelectorAll("*")];
    const kind = [...new Set(parts.map((each) => each.tagName + each.className + each.dataset.rank))].sort().join();
    if (seen.has(kind) && row.previousElementSibling) row.remove();
    seen.add(kind);
  }
}"""


def test_the_suite_is_large_and_varied(site):
    models = site.report.models
    assert (len(models), site.report.gate.state) == (300, "open")
    assert {model.status for model in models} == {"measured", "unmeasurable", "unreachable", "inherited", "excluded"}
    assert {model.confidence for model in models} == {None, "low", "moderate", "high", "very-high"}


def test_the_site_is_a_function_of_the_report(site):
    files = render_site(site.report)
    assert files == {name: (site.folder / name).read_bytes() for name in files}


def test_every_link_resolves(site):
    pages = {path: path.read_text(encoding="utf-8") for path in site.folder.rglob("*.html")}
    links = {
        (path.parent, unescape(link))
        for path, html in pages.items()
        for link in re.findall(r'(?:href|src)="([^"]*)"', html)
    }
    assert len(pages) == 302
    reached = set()
    for folder, link in links:
        if link != "data:,":
            file, fragment = urlsplit(link).path, urlsplit(link).fragment
            reached.add(target := (folder / unquote(file or "index.html")).resolve(strict=True))
            assert not fragment or f'id="{fragment}"' in pages[target], link
    assert reached >= {
        *pages,
        site.folder / "evidence.zip",
        *(site.folder / path for model in site.report.models for path in model.cassettes),
    }


@in_every_view
def test_the_first_screen_says_how_many_when_what_is_wrong_and_whether_to_trust_it(site, visit, view):
    page = visit("index.html", **view)
    asked = sum(model.status not in ("inherited", "excluded") for model in site.report.models)
    assert page.inner_text("h1") == f"1 of {asked} models is not what it is sold as, and 1 more has changed"
    assert when(max(model.measured_at for model in site.report.models if model.measured_at)) in page.inner_text("#when")
    assert "passed all 4 required tests" in page.inner_text("#trust")
    assert "Local recording" in page.inner_text("#trust")
    assert [each for each in ("h1", "#when", "#trust", "#findings a") if not is_on_screen(page, each)] == []
    assert not re.search(r"\b(gate|control|vector|signature|row)s?\b", page.inner_text(".lead"))
    red, green, _ = page.locator("#answer").evaluate("each => getComputedStyle(each).backgroundColor.match(/\\d+/g)")
    assert int(red) > int(green)
    paper = page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
    assert (int(paper) < 128) == (view["color_scheme"] == "dark")


def test_an_old_page_says_how_old_it_is(site, visit):
    page = visit("index.html")
    newest = max(model.measured_at for model in site.report.models if model.measured_at)
    for days, remark in ((1, ""), (40, ", 40 days ago")):
        page.clock.set_fixed_time(newest + timedelta(days=days, hours=1))
        page.reload()
        assert page.inner_text("#when").endswith(f"UTC{remark}.")


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_no_page_is_clipped_shows_backticks_or_breaks_a_name_or_a_date(site, behaviour_site, visit, width):
    page = visit("index.html", width)
    models = (MARKUP, LONG_NAME, "swapped", "swapped-earlier", "rerouted", "rounded", "refusing", "qwen-2.5-72b")
    for name in ("index.html", "methodology.html", *map(page_of, models), f"{behaviour_site}/{page_of('a')}"):
        page.goto(site.url(name))
        open_everything(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, name
        assert page.evaluate(BROKEN_WORDS) == [], name
        page.evaluate("document.querySelectorAll('.string').forEach(each => each.remove())")
        assert "`" not in page.inner_text("main"), name


@in_every_view
def test_axe_finds_no_serious_violation(site, behaviour_site, visit, view):
    page = visit("index.html", **view)
    pages = ("index.html", "methodology.html", page_of("swapped"), page_of("rounded"))
    for name in (*pages, f"{behaviour_site}/{page_of('a')}"):
        page.goto(site.url(name))
        page.evaluate(KEEP_ONE_ROW_OF_EACH_KIND)
        open_everything(page)
        # axe would fetch the stylesheet again for a rule that is off, and the page's policy forbids that.
        found = Axe().run(page, options={"resultTypes": ["violations"], "preload": False}).response["violations"]
        serious = [
            (each["id"], each["nodes"][0]["html"]) for each in found if each["impact"] in ("serious", "critical")
        ]
        assert serious == [], name


@in_every_view
def test_a_view_survives_back_and_reload_and_can_be_sent(site, visit, view):
    page = visit("index.html", **view)
    page.keyboard.press("/")
    page.keyboard.type("QWEN2 model-1")
    for key in ("Tab", "Tab", "m", *["Tab"] * 5, "Enter", "Enter"):
        page.keyboard.press(key)
    expected = [f"lab/acme/model-{number}" for number in (17, 13, 1)]
    link = page.url
    assert parse_qs(urlsplit(link).query) == {"q": ["QWEN2 model-1"], "status": ["measured"], "sort": ["-model"]}

    def check(page):
        assert (column(page, 1), page.inner_text("output")) == (expected, "3 of 300 models")
        assert (page.input_value("#search"), page.input_value("[name=status]")) == ("QWEN2 model-1", "measured")
        assert page.get_attribute("th[data-sort=model]", "aria-sort") == "descending"

    check(page)
    for _ in range(7):
        page.keyboard.press("Tab")
    follow(page, page.locator(":focus"))
    assert page.text_content("h1") == expected[0]
    page.go_back()
    check(page)
    page.reload()
    check(page)
    check(theirs := visit(link, **view))
    assert is_on_screen(theirs, "#verdicts h2")
    theirs.locator("#clear").press("Enter")
    assert theirs.inner_text("output") == "300 of 300 models; the first 100 are shown"


def test_filters_and_searches_are_exact(site, visit):
    def ids(wanted):
        return sorted(model.id for model in site.report.models if wanted(model))

    members = next(group.models for group in site.report.groups if group.name == "qwen2")
    page = visit("index.html")
    for query, expected in {
        "q=changed": ["lab/swapped"],
        "q=unmeasurable": ids(lambda model: model.status == "unmeasurable"),
        "q=vocabulary+fits": ids(lambda model: answer_for(model).key == "fits"),
        "q=qwen2": members,
        "group=qwen2": members,
        "status=unreachable": ["lab/refusing"],
        "change=changed": ["lab/swapped"],
        "change=tokenizer": ["lab/swapped"],
        "change=earlier": ["lab/swapped-earlier"],
        "change=unchanged": ids(lambda model: model.change == "unchanged"),
        "sold=contradicts": ids(is_contradicted),
        "sold=name:llama3&verdict=fits": ["lab/a", "lab/b"],
        "group=gone": [],
    }.items():
        page.goto(site.url(f"index.html?{query}"))
        assert sorted(column(page, 1)) == expected, query


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_groups_and_the_headlines_numbers_lead_to_their_models(site, visit, width):
    members = next(group.models for group in site.report.groups if group.name == "tekken")
    for start, link in (("index.html", "#groups a"), ("index.html", ".heat a"), (page_of("swapped"), "#record a")):
        page = visit(start, width)
        follow(page, page.locator(link, has_text="tekken").first)
        assert sorted(column(page, 1)) == members
    unchecked = [model.id for model in site.report.models if model.status in ("unreachable", "unmeasurable")]
    follow(page, page.locator("#answer a", has_text=f"not checked: {len(unchecked)}"))
    assert sorted(column(page, 1)) == sorted(unchecked)


def test_overhead_sorts_as_a_number_and_confidence_by_strength(visit):
    page = visit("index.html?all=1")
    page.get_by_role("button", name="Overhead").press("Enter")
    overheads = [int(cell.split()[0]) if cell else 10**6 for cell in column(page, 5)]
    assert (len(overheads), overheads) == (300, sorted(overheads))
    page.get_by_role("button", name="Confidence").press("Space")
    badges = page.locator(".verdicts [data-rank]").all_text_contents()
    assert badges == sorted(badges, key=["low", "moderate", "high", "very-high"].index)


def test_with_2800_models_only_the_first_hundred_rows_are_laid_out_and_all_can_be_found(site, visit):
    measured = site.model("a")
    models = [measured.model_copy(update={"id": f"lab/model-{number}"}) for number in range(2800)]
    index = render_index(site.report.model_copy(update={"models": models}))
    (large := site.folder.with_name("large")).mkdir()
    for name, content in (
        ("index.html", index),
        *((name, (site.folder / name).read_bytes()) for name in ("site.css", "site.js")),
    ):
        (large / name).write_bytes(content)
    page = visit("../large/index.html")
    assert (len(column(page, 1)), page.inner_text("#more")) == (100, "Show all 2,800")
    page.fill("#search", "model-2799")
    assert column(page, 1) == ["lab/model-2799"]
    page.fill("#search", "model-27")
    page.locator("#more").press("Enter")
    assert (len(column(page, 1)), page.text_content(":focus")) == (111, "lab/model-2789")


def test_without_javascript_every_verdict_is_there_with_its_reason(site, visit):
    page = visit("index.html", java_script_enabled=False)
    assert (page.is_visible("#search"), page.locator(".verdicts tbody tr").last.is_visible()) == (False, True)
    shown = dict(zip(column(page, 1), column(page, 6), strict=True))
    for model in site.report.models:
        badge = "" if is_contradicted(model) else model.confidence or ""
        assert shown[model.id].startswith(f"{badge} {model.reason}".replace("`", "").strip())
    assert "%" not in page.inner_text("#verdicts")
    assert "rerouted appeared" in page.text_content("#news")


@in_every_view
def test_a_swap_shows_what_it_was_what_it_is_when_and_every_row(site, visit, view):
    page = visit("index.html", **view)
    follow(page, page.locator("#findings a", has_text="lab/swapped"))
    first_seen = when(site.model("swapped").changes[0].time)
    assert f"from llama3 to tekken. That was first seen at {first_seen}" in page.inner_text("#verdict")
    assert is_on_screen(page, "#verdict")
    before, after = reference_rows("llama3"), reference_rows("tekken")
    moved = [f"{id}\t{before[id]}\t{after[id]}" for id in before if before[id] != after[id]]
    assert (page.locator(".moved tbody tr").all_inner_texts(), len(moved) > 12) == (moved, True)
    assert not re.search(r"and \d+ more", page.inner_text("main"))


@in_every_view
def test_three_runs_after_a_catalogue_swap_it_is_still_told(site, visit, view):
    model, page = site.model("swapped-earlier"), visit("index.html", **view)
    first_seen = when(model.changes[0].time)
    assert (model.change, round((model.measured_at - model.changes[0].time) / timedelta(days=1))) == ("unchanged", 3)
    newest, earlier = (" ".join(each.split()) for each in page.locator("#changes .entries li").all_inner_texts())
    assert newest.startswith("lab/swapped first seen")
    assert earlier == f"lab/swapped-earlier first seen {first_seen} Its vocabulary changed from llama4 to qwen2."
    follow(page, page.locator("#changes a", has_text="swapped-earlier"))
    now, change, then = page.locator(".timeline > li").all_inner_texts()
    assert re.fullmatch(
        rf"{first_seen} to .* \(4 runs\)\s+Token counts: counts as qwen2; overhead 8, served by Lab", now
    )
    assert (first_seen in change, "counts as llama4" in then) == (True, True)


def test_an_own_test_for_each_model_is_one_row_below_the_models(site, visit):
    page = visit("index.html")
    own = page.locator(".controls tbody tr", has_text="own test")
    assert (own.count(), len(site.report.gate.own_tests) > 50) == (1, True)
    assert f"{len(site.report.gate.own_tests)} cases passed" in own.inner_text()
    assert own.bounding_box()["y"] > page.locator(".verdicts").bounding_box()["y"]
    assert is_on_screen(visit("index.html#controls"), "#controls h2")


@in_every_view
def test_the_behaviour_plot_is_drawn_and_described(behaviour_site, visit, view):
    page = visit(f"{behaviour_site}/{page_of('a')}", **view)
    plot = page.get_by_role("img", name="2 of 5 checks were above the threshold")
    line = plot.locator(".threshold").bounding_box()["y"]
    above, below = (
        [each.bounding_box()["y"] < line for each in plot.locator(mark).all()] for mark in ("rect", "circle")
    )
    assert (above, below) == ([True] * 2, [False] * 3)
    page.locator("#behaviour summary").press("Enter")
    assert page.locator("#behaviour tbody tr").first.inner_text() == "2027-03-05 00:00 UTC\t0.9\t0.5"
    follow(page, page.locator("#behaviour a"))
    assert page.text_content("h1") == "lab/b"


def test_the_site_replays_from_what_a_models_page_links(site, visit, tmp_path):
    page = visit(page_of("swapped"), PHONE)
    with page.expect_download() as download:
        page.locator("#replay a[download]").press("Enter")
    download.value.save_as(tmp_path / "evidence.zip")
    commands = page.inner_text("#replay pre").splitlines()
    installed = commands.index(f"pip install ./tokenprint pytest-tokenprint=={version('pytest-tokenprint')}") + 1
    assert page.locator("#differences").count() == 0

    # This environment stands in for the one that the first lines make.
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}", "CI": ""}
    subprocess.run(
        ["bash", "-c", " && ".join(commands[installed:])], cwd=tmp_path, env=environment, capture_output=True
    )
    replayed = Report.model_validate(json.loads((tmp_path / "evidence/reports/report.json").read_bytes()))
    assert (replayed.models, replayed.gate.state) == (site.report.models, "open")


@pytest.mark.parametrize(
    ("name", "places"),
    [
        ("index.html?all=1", [".note", ".verdicts"]),
        (page_of(MARKUP), ["title", "h1", ".facts", "#history"]),
        (page_of("rerouted"), ["#providers"]),
    ],
    ids=["index", "name", "provider"],
)
def test_markup_stays_text(visit, name, places):
    page = visit(name)
    assert page.locator("img, script:not([src$='site.js'])").count() == 0
    assert [place for place in places if MARKUP not in page.text_content(place)] == []


def test_an_errors_own_words_are_not_published(visit):
    shown = visit(page_of("refusing")).text_content("#verdict")
    assert ("HTTP 404" in shown, "alert" in shown) == (True, False)


def test_the_policy_would_stop_markup_that_got_through(site, browser):
    page = browser.new_page()
    page.goto(site.url("index.html"))
    page.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: 'window.ran = 1'}))")
    assert page.evaluate("window.ran") is None


def test_the_heat_map_is_capped_and_says_so(site, visit):
    page = visit("index.html")
    assert f"Only the 24 largest of {len(site.report.groups)} groups" in page.inner_text("#agreement")
    first, second = (reference_rows(group.name) for group in site.report.groups[:2])
    cells = page.locator(".heat tbody tr:first-child [class^=shade]").all_text_contents()
    assert (len(cells), cells[:2]) == (24, ["50", str(sum(first[id] == second[id] for id in first))])


def test_a_near_relative_has_its_one_difference_marked(visit):
    page = visit(page_of("stealth/relative-3"))
    headings = page.locator(".vector thead th").all_text_contents()
    nearest = headings.index("llama349 of 50 equal") + 1
    marked = page.locator(f".vector tr:has(> :nth-child({nearest}) > mark)").all_inner_texts()
    cost = reference_rows("llama3")["repeated-word"]
    assert [row.split()[:3] for row in marked] == [["repeated-word", str(cost + 4), str(cost)]]


def test_a_model_that_is_not_as_sold_is_shown_beside_what_it_should_count(visit):
    headings = visit(page_of("qwen-2.5-72b")).locator("#vector thead th").all_text_contents()
    sold, served = reference_rows("qwen2"), reference_rows("llama3")
    assert headings[2] == f"qwen2 (as sold){sum(sold[id] == served[id] for id in sold)} of 50 equal"


def test_other_pages_show_their_own_evidence(site, visit):
    counts = site.model("rounded").counts
    rows = visit(page_of("rounded")).locator("#counts tbody tr").all_inner_texts()
    assert rows == [f"{row}\t{', '.join(map(str, each))}" for row, each in counts.items()]
    page = visit(page_of("acme/model-0:batch"))
    follow(page, page.locator("#verdict a"))
    assert page.url == site.url(page_of("acme/model-0"))
    assert "The latest run was a quick check" in page.inner_text("#subtraction")


def test_the_strings_hide_nothing(site, visit):
    page = visit("methodology.html")
    shown = page.locator("tr[id] bdi.string").all_text_contents()
    assert not re.search("[\\s\u200c\u200d\ufe0f]", "".join(shown))
    signs = {"·": " ", "→": "\t", "↵": "\n", "ZWJ": "\u200d", "ZWNJ": "\u200c", "VS16": "\ufe0f"}
    restored = [re.sub("|".join(signs), lambda sign: signs[sign[0]], text) for text in shown]
    assert restored == [probe.text for probe in site.report.method.strings]
