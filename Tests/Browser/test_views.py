import signal

import pytest
from mirror import CONFIGURATION, book, books
from playwright.sync_api import expect


def test_feeds_shows_a_failure_and_charts_the_runs(page, visit, mirror):
    visit()
    card = page.get_by_role("article", name="books")
    expect(card.locator(".pill")).to_have_text("fresh")
    mirror.refresh("no list", status=1)
    expect(card.locator(".pill")).to_have_text("failing")
    expect(card.locator(".notice.bad")).to_contain_text("the key id is missing")
    expect(card.locator(".run title")).to_contain_text(["failed", "125 inserted"])


def test_feeds_shows_drift_and_leads_from_a_rejection_to_its_row(page, visit, mirror):
    renamed = [{"subject" if name == "title" else name: value for name, value in each.items()} for each in books()]
    mirror.refresh([*renamed, {"id": 7041, "pages": "<b>umpteen</b>"}], status=3)
    visit()
    expect(page.locator(".feed .notice.warning")).to_contain_text("subject")
    expect(page.locator(".problems")).to_contain_text("<b>umpteen</b>")
    page.get_by_role("link", name="book 7041").click()
    expect(page.locator(".reasons")).to_contain_text("<b>umpteen</b>")


def test_the_model_is_a_graph_that_leads_to_rows(page, visit):
    visit("model")
    expect(page.locator(".edge title")).to_have_text(["book.shelves ↔ shelf.books", "author.books ↔ book.author"])
    boxes = [box.bounding_box() for box in page.locator(".box rect").all()]
    assert len(boxes) == 4
    for index, one in enumerate(boxes):
        for other in boxes[:index]:
            sides = (("x", "width"), ("y", "height"))
            assert any(one[at] >= other[at] + other[size] or other[at] >= one[at] + one[size] for at, size in sides)
    author = page.get_by_role("link", name="Rows of author")
    expect(author).to_contain_text("booksmany · cascade")
    author.click()
    expect(page.get_by_role("cell", name="Ada Moth")).to_be_visible()


def test_sql_keeps_its_columns_its_bounds_and_its_address(page, visit, console):
    visit("sql")

    def run(sql):
        page.get_by_label("SQL").fill(sql)
        page.get_by_label("SQL").press("Control+Enter")

    run("select title, 7, '{\"a\":1},' as text from book order by id desc limit 1;")
    expect(page.locator("th")).to_have_text(["title", "7", "text"])
    page.reload()
    expect(page.locator("td")).to_have_text(["Volume 120", "7", '{"a":1},'])
    run("with recursive n(i) as (select 1 union all select i + 1 from n) select i from n -- endless")
    expect(page.get_by_text("The first 1,000 rows")).to_be_visible()
    run("delete from book")
    expect(page.get_by_role("alert")).to_contain_text("only one SELECT")
    console[:] = [line for line in console if "400" not in line]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_every_view_fits_400_pixels_and_names_the_entities(page, visit, mirror, scheme):
    mirror.refresh([book(1, title="W" * 500, extra={"long": "x" * 500})])
    page.set_viewport_size({"width": 400, "height": 800})
    page.emulate_media(color_scheme=scheme)
    views = {
        "feeds": ".run",
        "model": ".box",
        "rows/book": "td",
        "row/book?id=1": ".timeline",
        "sql?q=select * from book": "[aria-label=Result]",
    }
    for view, part in views.items():
        visit(view)
        expect(page.locator(part).first).to_be_visible()
        expect(page.get_by_role("link", name="loan", exact=True)).to_be_in_viewport()
        assert page.evaluate("document.documentElement.scrollWidth") == 400, view
    red = page.evaluate("Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0])")
    assert (red < 128) == (scheme == "dark")


def test_the_keyboard_reaches_a_row(page, visit):
    def choose(name):
        target = page.get_by_role("link", name=name, exact=True).first
        expect(target).to_be_visible()
        for _ in range(30):
            page.keyboard.press("Tab")
            if target.evaluate("link => link === document.activeElement"):
                return page.keyboard.press("Enter")
        pytest.fail(f"Tab does not reach {name}")

    visit()
    choose("book")
    expect(page.get_by_label("Search")).to_be_visible()
    page.keyboard.type("/volume 77")
    expect(page.get_by_text("1 matching row")).to_be_visible()
    choose("77")
    expect(page.get_by_role("heading", name="Volume 77")).to_be_visible()


def test_the_page_outlasts_a_restart_and_notices_a_new_model(page, visit, mirror, console):
    visit("rows/author")
    expect(page.get_by_text("Ada Moth")).to_be_visible()
    mirror.processes[0].terminate()
    mirror.processes[0].wait()
    expect(page.get_by_text("The page keeps trying")).to_be_visible()
    expect(page.get_by_text("Ada Moth")).to_be_visible()
    mirror.refresh([book(1, author={"id": 1, "name": "Ada Otter"})])
    daemon = mirror.start_daemon()
    expect(page.get_by_text("Ada Otter")).to_be_visible()
    mirror.configure(CONFIGURATION.replace("  loan:", "  fine: {key: id, attributes: {id: text}}\n  loan:"))
    daemon.send_signal(signal.SIGHUP)
    expect(page.get_by_role("link", name="fine")).to_be_visible()
    expect(page.get_by_text("syncd does not answer")).to_be_hidden()
    console[:] = [line for line in console if "net::ERR_" not in line]


def test_a_token_is_asked_for_once_and_lent_to_a_new_tab(page, mirror):
    (mirror.directory / "reader.token").write_text("quince+41c7\n")
    mirror.configure(token="{file: reader.token}")
    mirror.start_daemon()
    page.goto(f"{mirror.url}#/rows/author")
    for token, outcome in (("medlar", "That is not the token"), ("quince+41c7", "Ada Moth")):
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        expect(page.get_by_text(outcome)).to_be_visible()
    page.reload()
    expect(page.get_by_text("Ada Moth")).to_be_visible()
    assert "quince" not in page.content() + page.url
    other = page.context.new_page()
    other.goto(page.url)
    expect(other.get_by_text("Ada Moth")).to_be_visible()


def test_ui_goes_from_no_store_to_a_store_to_a_daemon(page, mirror, console):
    (mirror.directory / "syncd.yaml").write_text(CONFIGURATION)
    page.goto(mirror.start("ui", "--no-open", "--port", str(mirror.port)).stdout.readline().strip())
    expect(page.get_by_text("1 not yet fetched · no daemon is running")).to_be_visible()
    assert "token" not in page.url
    page.get_by_role("link", name="book", exact=True).click()
    expect(page.get_by_text("No rows yet")).to_be_visible()
    mirror.refresh(books(2))
    expect(page.get_by_text("Volume 2")).to_be_visible()
    page.get_by_role("link", name="Feeds").click()
    mirror.start("run")
    expect(page.locator(".facts time")).to_have_count(2)
    page.go_back()
    expect(page.get_by_text("Volume 2")).to_be_visible()
    mirror.refresh(books(3))
    expect(page.get_by_text("Volume 3")).to_be_visible()
    # The version of the empty stand-in cannot be followed in the real store.
    console[:] = [line for line in console if "410" not in line]
