"""How soon the index can be used in Chromium, and how fast it answers a search or a sort.

python benchmarks/site_speed.py [SITE_FOLDER]

With no folder, it takes the recorded suites of speed.py.
"""

import shutil
import statistics
import sys
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from tokenprint.columns import aligned

REPEATS = 7
WIDTHS = (1280, 320)
# The second frame begins only when the first has been painted.
_PAINTED = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => done(performance.now()))))"
_ON_LOAD = f"addEventListener('load', () => window.usable = {_PAINTED})"
_ACTIONS = {
    "search": "search.value = 'model-2'; search.dispatchEvent(new Event('input', {bubbles: true}))",
    "clear": "document.querySelector('#clear').click()",
    "sort": "document.querySelector('[data-sort=model] button').click()",
    "show all": "document.querySelector('#more:not([hidden])')?.click()",
}


def one_visit(browser: Browser, site: Path, width: int) -> list[float]:
    """Milliseconds from the start of navigation until the filtered table is painted, then for each action."""
    page = browser.new_page(viewport={"width": width, "height": 800})
    page.add_init_script(_ON_LOAD)
    page.goto((site / "index.html").resolve().as_uri())
    times = [page.evaluate("window.usable")]
    for action in _ACTIONS.values():
        times.append(
            page.evaluate(f"async () => {{ const at = performance.now(); {action}; return await {_PAINTED} - at }}")
        )
    page.close()
    return times


def main(sites: list[Path]) -> None:
    table: list[list[object]] = [["models", "width", "usable (ms)", *_ACTIONS]]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for site in sites:
            for width in WIDTHS:
                visits = [one_visit(browser, site, width) for _ in range(REPEATS)]
                medians = (f"{statistics.median(times):.0f}" for times in zip(*visits, strict=True))
                table.append([len(list(site.glob("models/*.html"))), width, *medians])
    print("\n".join(aligned(table)))


if __name__ == "__main__":
    from speed import SIZES, recorded

    main([*map(Path, sys.argv[1:])] or [recorded(models) / "reports/site" for models in SIZES])
