import shutil

import pytest
from mirror import Mirror
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def mirror(tmp_path):
    """Nothing runs yet."""
    made = Mirror(tmp_path)
    yield made
    made.stop()


@pytest.fixture
def console():
    """The browser's complaints. A test that provokes some takes them out."""
    return []


@pytest.fixture
def page(browser, mirror, console):
    """Fails its test if the page logs an error, or asks anything of another origin."""
    context = browser.new_context()
    context.on("console", lambda message: message.type in ("error", "warning") and console.append(message.text))
    context.on("weberror", lambda error: console.append(str(error.error)))
    asked = []
    context.on("request", lambda request: asked.append(request.url))
    yield context.new_page()
    context.close()
    assert console == []
    assert [url for url in asked if not url.startswith(f"http://127.0.0.1:{mirror.port}/")] == []


@pytest.fixture
def visit(page, mirror):
    """Starts a daemon, and gives a function that opens a view of it."""
    mirror.start_daemon()
    return lambda view="": page.goto(f"{mirror.url}#/{view}")
