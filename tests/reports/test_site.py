"""The static site of 300 lab models, in real Chromium."""

import re
import subprocess
import sys
from dataclasses import dataclass
from html import unescape
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import unquote

import pytest
from chromium import browser as browser
from suites import UserSuite, reference_rows

from tokenprint.files import portable_name
from tokenprint.lab import Hosts, Lab, LabModel, faults
from tokenprint.lab.exchange import Refusal
from tokenprint.reports.site import render_site
from tokenprint.reports.wording import is_contradicted
from tokenprint.verdicts.schema import Report

pytestmark = pytest.mark.real

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>\"'&amp;"
LONG_NAME = "an-unreasonably-long-name" + "x" * 120
VOCABULARIES = ("llama3", "qwen2", "tekken", "llama4")
DESKTOP, PHONE = 1280, 360


class RefusesInMarkup(faults.Fault):
    def admit(self, request):
        raise Refusal(404, MARKUP)


def list_model(suite, id, served=None, label="Other", **fields):
    architecture = {"tokenizer": label, "output_modalities": ["text"]}
    pricing = {"prompt": "0", "completion": "0"}
    suite.lab.catalogue.append({"id": id, "architecture": architecture, "pricing": pricing} | fields)
    suite.serve(id, served)


def list_300_models(suite):
    suite.catalogues.append({"endpoint": "lab"})
    suite.endpoints["lab"]["note"] = f"Lab data. {MARKUP}"
    suite.add_controlled_trio()
    for name in "abc":
        list_model(suite, name)
    for number in range(60):
        vocabulary = VOCABULARIES[number % 4]
        contract = {"supported_parameters": ["max_tokens", *["top_k"] * (vocabulary == "tekken")]}
        list_model(suite, f"acme/model-{number}", LabModel(vocabulary, "chatml"), **contract)
        for variant in ("batch", "free", "nitro"):
            list_model(suite, f"acme/model-{number}:{variant}")
    for number in range(22):
        relative = LabModel("llama3", faults=[faults.Miscounts("buffalo", 1 + number)])
        list_model(suite, f"stealth/relative-{number}", relative)
    special = {
        MARKUP: LabModel("llama3", provider=MARKUP),
        LONG_NAME: "qwen2",
        "שלום-7b": "tekken",
        "swapped": "llama3",
        "refusing": LabModel("llama3", faults=[RefusesInMarkup()]),
        "rounded": LabModel("llama3", faults=[faults.Rounded()]),
        "filtered": LabModel("llama3", faults=[faults.Filtered("👍")]),
        "flipping": LabModel("llama3", faults=[faults.FlippingOverhead()]),
    }
    for name, served in special.items():
        list_model(suite, name, served)
    list_model(suite, "mislabelled", "qwen2", "Llama3")
    for number in range(299 - len(suite.lab.catalogue)):
        list_model(suite, f"router/auto-{number}", label="Router")


@dataclass
class Site:
    folder: Path
    report: Report

    def url(self, name):
        return (self.folder / name).as_uri()

    def model(self, name):
        return next(model for model in self.report.models if model.id == f"lab/{name}")


def page_of(name):
    return f"models/{portable_name(f'lab/{name}')}.html"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = tmp_path_factory.mktemp("site")
    with Lab({}, catalogue=[]) as lab:
        suite = UserSuite(SimpleNamespace(path=root), lab)

        def run(option):
            suite.write()
            return subprocess.run([sys.executable, "-m", "pytest", option], cwd=root, capture_output=True, text=True)

        list_300_models(suite)
        run("--measure")
        suite.serve("swapped", "tekken")
        hosts = [LabModel("qwen2", template, provider=f"{template} {MARKUP}") for template in ("chatml", "llama3")]
        list_model(suite, "rerouted", Hosts(hosts, ignores_pin=0.2))
        result = run("--measure-quick")
    assert " 1 failed" in result.stdout, result.stdout + result.stderr
    return Site(root / "reports/site", Report.model_validate(suite.report))


@pytest.fixture
def visit(browser, site):
    """Opens pages, and fails the test on any console error, dialog or request beyond the folder."""
    mishaps, contexts = [], []

    def open_page(name, width=DESKTOP, **options):
        contexts.append(browser.new_context(viewport={"width": width, "height": 800}, offline=True, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(10_000)
        page.on("console", lambda message: mishaps.append(message.text))
        page.on("pageerror", lambda error: mishaps.append(error))
        page.on("dialog", lambda dialog: (mishaps.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url.startswith(site.url("")) or mishaps.append(request.url))
        page.goto(site.url(name))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert mishaps == []


def column(page, number):
    return [
        cell.strip()
        for cell in page.locator(f".verdicts tbody tr:not([hidden]) > :nth-child({number})").all_text_contents()
    ]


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
            file, _, fragment = link.partition("#")
            reached.add(target := (folder / unquote(file or "index.html")).resolve(strict=True))
            assert not fragment or f'id="{fragment}"' in pages[target], link
    assert reached >= {*pages, *(site.folder / path for model in site.report.models for path in model.cassettes)}


@pytest.mark.parametrize(("width", "scheme"), [(DESKTOP, "light"), (PHONE, "dark")])
def test_pages_fit_the_width_and_follow_the_scheme(site, visit, width, scheme):
    page = visit("index.html", width, color_scheme=scheme)
    models = (MARKUP, LONG_NAME, "swapped", "rerouted", "rounded", "refusing", "stealth/relative-3")
    for name in ("index.html", "methodology.html", *map(page_of, models)):
        page.goto(site.url(name))
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= width, name
    for each, dark_paper in (("light", False), ("dark", True)):
        page.emulate_media(color_scheme=each)
        style = page.evaluate(
            "(({color, backgroundColor}) => [color, backgroundColor])(getComputedStyle(document.body))"
        )
        assert [int(re.search(r"\d+", colour)[0]) < 128 for colour in style] == [not dark_paper, dark_paper]


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_search_sort_and_follow_by_keyboard(visit, width):
    page = visit("index.html", width)
    page.keyboard.press("/")
    page.keyboard.type("QWEN2 model-1")
    assert page.inner_text("output") == "12 of 300 shown"
    for key in ("Tab", "Enter", "Enter"):
        page.keyboard.press(key)
    assert page.get_attribute("th[aria-sort]", "aria-sort") == "descending"
    assert column(page, 1) == [
        f"lab/acme/model-{n}{variant}" for n in (17, 13, 1) for variant in (":nitro", ":free", ":batch", "")
    ]
    for key in (*["Tab"] * 8, "Enter"):
        page.keyboard.press(key)
    page.wait_for_url("**/models/*")
    assert page.inner_text("h1") == "lab/acme/model-17:nitro"


def test_overhead_sorts_as_a_number_and_confidence_by_strength(visit):
    page = visit("index.html")
    page.get_by_role("button", name="Overhead").press("Enter")
    overheads = [int(cell.split()[0]) if cell else 10**6 for cell in column(page, 5)]
    assert overheads == sorted(overheads)
    page.get_by_role("button", name="Confidence").press("Space")
    badges = page.locator(".verdicts [data-rank]").all_text_contents()
    assert badges == sorted(badges, key=["low", "moderate", "high", "very-high"].index)


def test_without_javascript_every_verdict_is_there_with_its_reason(site, visit):
    page = visit("index.html", java_script_enabled=False)
    assert not page.is_visible("#search")
    shown = dict(zip((cell.removesuffix(" finding") for cell in column(page, 1)), column(page, 7), strict=True))
    for model in site.report.models:
        badge = "" if is_contradicted(model) else model.confidence or ""
        assert shown[model.id].startswith(f"{badge} {model.reason}".strip())
    assert "%" not in page.inner_text("#verdicts")
    assert "Local recording" in page.inner_text(".notice")
    assert "lab/swapped changed: tokenizer" in page.inner_text("#findings")
    assert "rerouted appeared" in page.inner_text("#news")


@pytest.mark.parametrize(
    ("name", "places"),
    [
        ("index.html", [".notice", ".verdicts"]),
        (page_of(MARKUP), ["title", "h1", ".facts", "#history"]),
        (page_of("rerouted"), ["#providers"]),
    ],
    ids=["index", "name", "provider"],
)
def test_markup_stays_text(visit, name, places):
    page = visit(name)
    assert page.locator("img, script:not([src])").count() == 0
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


def test_other_pages_show_their_own_evidence(site, visit):
    counts = site.model("rounded").counts
    rows = visit(page_of("rounded")).locator("#counts tbody tr").all_inner_texts()
    assert rows == [f"{row}\t{', '.join(map(str, each))}" for row, each in counts.items()]
    page = visit(page_of("acme/model-0:batch"))
    page.click("#verdict a")
    page.wait_for_url(site.url(page_of("acme/model-0")))
    assert "The rows come from the full run that it confirmed" in page.inner_text("#subtraction")


def test_the_strings_hide_nothing(site, visit):
    page = visit("methodology.html")
    shown = page.locator("tr[id] bdi.string").all_text_contents()
    assert not re.search("[\\s\u200c\u200d\ufe0f]", "".join(shown))
    signs = {"·": " ", "→": "\t", "↵": "\n", "ZWJ": "\u200d", "ZWNJ": "\u200c", "VS16": "\ufe0f"}
    restored = [re.sub("|".join(signs), lambda sign: signs[sign[0]], text) for text in shown]
    assert restored == [probe.text for probe in site.report.method.strings]
