"""How long the page takes to show the first rows of a large entity, against a small one.

Run it with the Python that scripts/check-page installs: .build/page/python/bin/python bench/first_screen.py
"""

import json
import shutil
import statistics
import subprocess

from harness import ENVIRONMENT, SYNCD, expect, refresh, site
from playwright.sync_api import Browser, sync_playwright

SIZES = {"small": 100, "large": 1_000_000}
ROUNDS = 9
FIRST_PAINT = """window.firstRows = new Promise((resolve) => new MutationObserver(() => {
  if (document.querySelector("tbody tr")) requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
}).observe(document, {childList: true, subtree: true}))"""


def first_screen(browser: Browser, url: str, entity: str) -> float:
    """Milliseconds from the start of loading the page, with nothing cached, until its rows are drawn."""
    address, token = url.split("#token=")
    with browser.new_context() as context:
        context.add_init_script(f"sessionStorage.setItem('syncd-token', '{token}'); {FIRST_PAINT}")
        page = context.new_page()
        page.goto(f"{address}#/rows/{entity}", wait_until="commit")
        milliseconds = float(page.evaluate("window.firstRows"))
        page.get_by_text(f"of {SIZES[entity]:,}").wait_for()
        expect(page.locator("tbody tr").count() == 50, f"{entity} does not show a page of rows")
        return milliseconds


def main() -> None:
    entity = "{key: id, attributes: {id: integer, name: text, value: real}}"
    configuration = f"entities: {{small: {entity}, large: {entity}}}\nfeeds:\n"
    configuration += "".join(f"  {name}: {{url: {name}.json, entity: {name}}}\n" for name in SIZES)
    with site(configuration) as directory, sync_playwright() as playwright:
        for name, rows in SIZES.items():
            records = [{"id": number, "name": f"Row {number}", "value": number / 8} for number in range(rows)]
            (directory / f"{name}.json").write_text(json.dumps(records))
            refresh(directory, name, rows)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        command = [SYNCD, "ui", "--no-open"]
        with subprocess.Popen(command, cwd=directory, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True) as ui:
            try:
                url = ui.stdout.readline().strip() if ui.stdout else ""
                rounds = [[first_screen(browser, url, name) for name in SIZES] for _ in range(ROUNDS)]
            finally:
                ui.terminate()
    small, large = (statistics.median(times) for times in zip(*rounds, strict=True))
    print(f"first screen: {small:.0f} ms for 100 rows, {large:.0f} ms for a million, {large / small:.2f} times as long")


if __name__ == "__main__":
    main()
