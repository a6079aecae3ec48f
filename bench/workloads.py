"""The benchmark's documents, from fixed seeds, and the configurations that mirror them."""

import json
import random
from collections.abc import Iterable, Iterator
from pathlib import Path

Record = dict[str, object]

READING = """
  reading:
    key: id
    indexes: [taken, level]
    attributes: {id: text, station: text, taken: timestamp, level: real, flow: real, samples: integer,
                 checked: boolean, quality: {type: enum, values: [good, fair, poor]}}
"""
READING_MAP = """entity: reading, records: readings,
    map: {station: station.name, taken: {format: epoch_s}, level: water.level, flow: water.flow}"""
FLAT = f"entities:{READING}feeds:\n  readings: {{url: feed.json, every: 1d, {READING_MAP}}}\n"

GRAPH = """
entities:
  publisher:
    key: id
    attributes: {id: integer, name: text}
    relationships: {books: {to: book, many: true, inverse: publisher, delete: cascade}}
  book:
    key: isbn
    indexes: [year]
    attributes: {isbn: text, title: text, year: integer}
    relationships:
      publisher: {to: publisher}
      authors: {to: author, many: true, ordered: true, inverse: books, orphans: delete}
  author:
    key: name
    attributes: {name: text, born: integer}
    relationships: {books: {to: book, many: true}}
feeds:
  publishers: {url: feed.json, every: 1d, entity: publisher, records: publishers}
"""
BOOKS_PER_PUBLISHER = 40


def reading(number: int, revision: int = 0) -> Record:
    """About 500 bytes, of which a third is mapped."""
    dice = random.Random(number)
    site = dice.randrange(4000)
    return {
        "id": f"r{number:09}",
        "taken": 1_700_000_000 + number * 7,
        "station": {"name": f"Gauge {site} at Mühlbach", "url": f"https://example.com/stations/{site}", "river": site % 97},
        "water": {"level": round(dice.uniform(0, 9) + revision, 3), "flow": round(dice.uniform(0, 400), 2), "unit": "m"},
        "samples": dice.randrange(60),
        "checked": dice.random() < 0.7,
        "quality": dice.choice(["good", "fair", "poor"]),
        "links": {name: f"https://example.com/readings/{number}/{name}" for name in ("chart", "history", "export")},
        "flags": [dice.randrange(9) for _ in range(6)],
        "remark": None,
    }


def readings(count: int, changed: bool = False) -> Iterator[Record]:
    """`changed` edits one in a hundred, and replaces one in a thousand."""
    for number in range(count):
        replaced = changed and number % 1000 == 3
        yield reading(number + count * replaced, revision=int(changed and number % 100 == 50))


def publishers(books: int, changed: bool = False) -> Iterator[Record]:
    """Each book has three of its publisher's authors and one of 500 whom all share.
    `changed` edits one book in a hundred, and drops one publisher in 500."""
    for number in range(books // BOOKS_PER_PUBLISHER):
        dice = random.Random(number)
        shelf = []
        for book in range(number * BOOKS_PER_PUBLISHER, (number + 1) * BOOKS_PER_PUBLISHER):
            authors = [500 + number * 30 + each for each in dice.sample(range(30), 3)] + [dice.randrange(500)]
            if changed and book % 100 == 9:
                authors = [authors[3], authors[0], 10**8 + book]
            shelf.append({
                "isbn": f"978{book * 104729 % 10**10:010}", "title": f"Volume {book}", "year": dice.randrange(1900, 2025),
                "pages": dice.randrange(900), "authors": [{"name": f"Author {n}", "born": 1850 + n % 150} for n in authors],
            })
        if not (changed and number % 500 == 1):
            yield {"id": number, "name": f"Press {number}", "books": shelf}


def write(path: Path, member: str, records: Iterable[Record]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write(f'{{"{member}":[')
        for index, record in enumerate(records):
            file.write("," * (index > 0) + json.dumps(record, ensure_ascii=False, separators=(",", ":")))
        file.write("]}")
