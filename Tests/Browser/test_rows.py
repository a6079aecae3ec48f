import csv
import json
import os
import subprocess
from pathlib import Path

from mirror import ENVIRONMENT, SYNCD, book, books
from playwright.sync_api import expect


def expect_keys(page, keys):
    expect(page.locator("tbody td:first-child")).to_have_text([str(key) for key in keys])


def add_filter(page, column, operator, value):
    page.get_by_label("Column").select_option(column)
    page.get_by_label("Operator").select_option(label=operator)
    page.get_by_label("Value").fill(value)
    page.get_by_label("Value").press("Enter")


def test_paging_sorting_and_filters_survive_a_reload(page, visit):
    visit("rows/book")
    expect(page.get_by_text("1–50 of 120")).to_be_visible()
    page.get_by_role("link", name="Last").click()
    expect_keys(page, range(101, 121))
    for first in (1, 120):
        page.get_by_role("link", name="pages", exact=True).click()
        expect(page.locator("tbody td").first).to_have_text(str(first))
    add_filter(page, "pages", "≤", "700")
    page.get_by_role("link", name="Next").click()
    expect_keys(page, range(20, 0, -1))
    page.reload()
    expect_keys(page, range(20, 0, -1))
    expect(page.get_by_text("70 matching rows")).to_be_visible()
    page.get_by_role("link", name="Remove the filter pages ≤ 700").click()
    expect(page.get_by_text("1–50 of 120")).to_be_visible()


def test_search_takes_words_and_marks_literally(page, visit, mirror):
    odd = book(3, title="Tin (Tide) 100%", author={"id": 9, "name": 'O"Hare, 5%_*'})
    mirror.refresh([*books(2), odd])
    for entity, text, keys in (("book", '(tid "tin', [3]), ("book", "%", [3]), ("author", '"hare, %_*', [9])):
        visit(f"rows/{entity}")
        expect(page.get_by_role("heading", name=entity)).to_be_visible()
        expect(page.locator("tbody tr")).to_have_count(3)
        page.get_by_label("Search").fill(text)
        expect_keys(page, keys)
    page.get_by_label("Search").fill("nobody")
    expect(page.get_by_text("No row matches")).to_be_visible()


def test_counting_by_a_column_leads_to_its_rows(page, visit):
    visit("rows/book")
    page.get_by_label("Count by").select_option("binding")
    values = page.get_by_role("group", name="Rows by binding").get_by_role("link")
    expect(values).to_have_text(["paper90", "cloth30"])
    values.last.click()
    expect_keys(page, range(4, 121, 4))


def test_rows_follow_changes_and_keep_the_focus(page, visit, mirror):
    visit("rows/book?pages=lte.30")
    link = page.locator("tbody").get_by_role("link", name="1", exact=True)
    link.focus()
    mirror.refresh([book(1), book(2, title="Second Thoughts"), *books()[3:]])
    expect_keys(page, [1, 2])
    expect(page.locator("tr.changed")).to_contain_text("Second Thoughts")
    expect(link).to_be_focused()


def test_the_commands_and_the_download_give_the_same_rows(page, visit, mirror):
    mirror.refresh([book(number, title=f"It's $HOME & {number}" if number % 2 else "Other") for number in range(120)])
    visit("rows/book?order=id.desc.nullslast")
    add_filter(page, "title", "contains", "'s $HOME &")
    expect_keys(page, range(119, 19, -2))
    environment = ENVIRONMENT | {"PATH": f"{Path(SYNCD).parent}:{os.defpath}", "no_proxy": "127.0.0.1"}
    commands = page.locator(".command code").all_text_contents()
    assert [command.split()[0] for command in commands] == ["syncd", "curl"]
    for command in commands:
        done = subprocess.run(
            ["bash", "-c", command], cwd=mirror.directory, env=environment, capture_output=True, check=True
        )
        assert [row["id"] for row in json.loads(done.stdout)] == list(range(119, 19, -2))
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    rows = csv.DictReader(Path(download.value.path()).read_text().splitlines())
    assert [int(row["id"]) for row in rows] == list(range(119, 0, -2))


def test_a_row_leads_to_its_related_rows(page, visit):
    visit("rows/book")
    page.get_by_role("link", name="Ben Kelp").first.click()
    expect(page.get_by_role("heading", name="Ben Kelp")).to_be_visible()
    expect(page.get_by_text("the feed books sends it")).to_be_visible()
    volumes = page.get_by_role("link", name="Volume")
    expect(volumes).to_have_count(10)
    page.get_by_role("button", name="Show more").click()
    expect(volumes).to_have_count(60)
    volumes.first.click()
    page.get_by_role("link", name="east & west, 1").click()
    expect(page.get_by_role("heading", name="east & west, 1")).to_be_visible()
    page.reload()
    page.get_by_role("link", name="Open as a table").click()
    expect_keys(page, range(1, 121, 3))


def test_a_row_shows_its_history_even_once_it_is_gone(page, visit, mirror):
    visit("row/book?id=1")
    events = page.locator(".timeline > li")
    expect(events).to_contain_text(["inserted"])
    mirror.refresh([book(1, pages=11), *books()[1:]])
    mirror.refresh(books()[1:])
    expect(page.get_by_text("This row is not in the cache")).to_be_visible()
    expect(events).to_contain_text(["deleted", "updated", "inserted"])
    expect(events.nth(1).locator("li")).to_have_text(["pages: 10 → 11"])
    page.get_by_role("link", name="Open all versions as a table").click()
    expect_keys(page, [1, 1])


def test_a_feeds_text_stays_text_and_a_large_key_keeps_its_digits(page, visit, mirror):
    markup = '<img src=x onerror="alert(1)"><a href="javascript:alert(1)">x</a>'
    key = 2**53 + 1
    records = [book(key, title=f"{markup}\x1b[2J", extra={"url": "https://example.com/"}), book(2, pages=markup)]
    mirror.refresh(records, status=3)
    for view in ("sql?q=select title from book", f"row/book?id={key}", "rows/book"):
        visit(view)
        expect(page.locator("main")).to_contain_text("<img src=x onerror=")
        assert page.locator("main img, main a[href]:not([href^='#/'])").count() == 0
    page.get_by_role("link", name=str(key)).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(f"{markup}\\u001b[2J")


def test_a_view_an_empty_entity_and_a_wrong_filter(page, visit, console):
    visit("rows/bindings")
    expect(page.locator("tbody td")).to_have_text(["paper", "90", "cloth", "30"])
    add_filter(page, "books", "<", "31")
    expect_keys(page, ["cloth"])
    visit("rows/loan")
    expect(page.get_by_text("No rows yet")).to_be_visible()
    visit("rows/loan?id=gt.0&token=eq.a")
    expect(page.get_by_role("link", name="Remove the filter token is a")).to_be_visible()
    visit("rows/comic")
    expect(page.get_by_text("There is no entity named comic")).to_be_visible()
    visit("rows/book?pages=eq.many")
    expect(page.get_by_role("alert")).to_contain_text('"many" is no value of pages')
    assert "400" in console.pop()
