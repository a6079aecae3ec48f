"""The script that syncd replaces: `baseline.py FEED STORE` mirrors a document with Python's own json and sqlite3.

It writes only the rows that differ, deletes those that are gone, and commits once.
"""

import gc
import json
import sqlite3
import sys
from collections.abc import Sequence

SCHEMA = """
CREATE TABLE IF NOT EXISTS reading (id TEXT PRIMARY KEY, station TEXT, taken TEXT, level REAL, flow REAL, samples INT,
                                    checked INT, quality TEXT);
CREATE TABLE IF NOT EXISTS publisher (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE IF NOT EXISTS book (isbn TEXT PRIMARY KEY, title TEXT, year INT, publisher_id INT);
CREATE TABLE IF NOT EXISTS author (name TEXT PRIMARY KEY, born INT);
CREATE TABLE IF NOT EXISTS book_authors (book_isbn TEXT, author_name TEXT, position INT,
                                         PRIMARY KEY (book_isbn, author_name)) WITHOUT ROWID;
"""
INDEXES = [("reading", "taken"), ("reading", "level"), ("book", "year"), ("book", "publisher_id"), ("book_authors", "author_name")]


def sync(store: sqlite3.Connection, table: str, key_length: int, rows: Sequence[tuple[object, ...]]) -> None:
    columns = [column[1] for column in store.execute(f"PRAGMA table_info({table})")]
    key, others = columns[:key_length], columns[key_length:]
    gone = set(store.execute(f"SELECT {','.join(key)} FROM {table}")) - {row[:key_length] for row in rows}
    store.executemany(f"DELETE FROM {table} WHERE {' AND '.join(name + ' = ?' for name in key)}", gone)
    values = ["strftime('%Y-%m-%dT%H:%M:%S.000000Z', ?, 'unixepoch')" if name == "taken" else "?" for name in columns]
    store.executemany(
        f"INSERT INTO {table} VALUES ({','.join(values)}) ON CONFLICT DO UPDATE "
        f"SET {','.join(f'{name} = excluded.{name}' for name in others)} "
        f"WHERE {' OR '.join(f'{name} IS NOT excluded.{name}' for name in others)}", rows)


def main(feed: str, path: str) -> None:
    gc.disable()
    with open(feed, "rb") as file:
        document = json.load(file)
    store = sqlite3.connect(path, isolation_level=None)
    store.executescript(f"PRAGMA journal_mode = WAL; PRAGMA cache_size = -200000; {SCHEMA} BEGIN")
    sync(store, "reading", 1, [
        (r["id"], r["station"]["name"], r["taken"], r["water"]["level"], r["water"]["flow"], r["samples"], r["checked"], r["quality"])
        for r in document.get("readings", [])])
    presses = document.get("publishers", [])
    books = [(book, press["id"]) for press in presses for book in press["books"]]
    sync(store, "publisher", 1, [(press["id"], press["name"]) for press in presses])
    sync(store, "book", 1, [(book["isbn"], book["title"], book["year"], press) for book, press in books])
    sync(store, "author", 1, list({a["name"]: a["born"] for book, _ in books for a in book["authors"]}.items()))
    sync(store, "book_authors", 2, [(book["isbn"], a["name"], n) for book, _ in books for n, a in enumerate(book["authors"])])
    for table, column in INDEXES:
        store.execute(f"CREATE INDEX IF NOT EXISTS {table}_{column} ON {table} ({column})")
    store.execute("COMMIT")
    store.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
