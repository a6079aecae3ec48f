"""A large CSV and a large XML file, beside the sqlite3 shell's `.import` of the same rows."""

import contextlib
import csv
import random
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from harness import SYNCD, Cost, expect, measure, site

SIZE = 100_000_000
COLUMNS = {
    "id": "integer",
    "station": "text",
    "day": "date",
    "level": "real",
    "flow": "real",
    "samples": "integer",
    "remark": "text",
}
CONFIGURATION = f"""
entities:
  reading:
    key: id
    indexes: [day, level]
    attributes: {COLUMNS}
feeds:
  csv: {{url: feed.csv, entity: reading}}
  xml: {{url: feed.xml, entity: reading, records: readings.reading}}
"""
IMPORT = [
    "sqlite3",
    "shell.db",
    f"CREATE TABLE reading({', '.join(f'{name} {kind}' for name, kind in COLUMNS.items())}, PRIMARY KEY (id))",
    "CREATE INDEX by_day ON reading(day)",
    "CREATE INDEX by_level ON reading(level)",
    ".import --csv --skip 1 feed.csv reading",
]


def rows() -> Iterator[tuple[object, ...]]:
    dice = random.Random(1)
    for number in range(SIZE):
        remark = (
            dice.choice(["steady", "rising, after rain", 'read by hand at the "old" mark'])
            + f" (visit {dice.randrange(10**6)})"
        )
        yield (
            number,
            f"Gauge {dice.randrange(4000)} at Mühlbach",
            f"20{dice.randrange(10, 25)}-{dice.randrange(1, 13):02}-{dice.randrange(1, 29):02}",
            dice.randrange(9000) / 8,
            dice.randrange(40000) / 4,
            dice.randrange(60),
            remark,
        )


def write(directory: Path) -> int:
    """Gives the number of records in the XML file, which has the first rows of the CSV file."""
    with (directory / "feed.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        size = writer.writerow(COLUMNS)
        for row in rows():
            size += writer.writerow(row)
            if size >= SIZE:
                break
    with (directory / "feed.xml").open("w", encoding="utf-8") as file:
        size, count = file.write("<readings>\n"), 0
        for row in rows():
            size += file.write(
                f"<reading>{''.join(f'<{name}>{cell}</{name}>' for name, cell in zip(COLUMNS, row, strict=True))}</reading>\n"
            )
            count += 1
            if size >= SIZE:
                break
        file.write("</readings>\n")
    return count


def expect_rows(directory: Path, count: int | None) -> None:
    """The store must have just the shell's rows, or the first `count` of them."""
    with contextlib.closing(sqlite3.connect(directory / "cache.db")) as store:
        store.execute("ATTACH ? AS shell", [str(directory / "shell.db")])
        [(ours, theirs, same)] = store.execute(
            "SELECT (SELECT count(*) FROM main.reading), (SELECT count(*) FROM shell.reading), count(*) "
            f"FROM main.reading JOIN shell.reading USING ({', '.join(COLUMNS)})"
        )
    expect(ours == same == (count or theirs), f"{same} of {ours} rows are the shell's")


def costs(rounds: int) -> dict[str, list[Cost]]:
    """By "shell", "csv" and "xml". Each load starts from no store."""
    found: dict[str, list[Cost]] = {"shell": [], "csv": [], "xml": []}
    with site(CONFIGURATION) as directory:
        in_xml = write(directory)
        for _ in range(rounds):
            (directory / "shell.db").unlink(missing_ok=True)
            found["shell"].append(measure(directory, *IMPORT))
            for feed, count in (("csv", None), ("xml", in_xml)):
                for path in directory.glob("cache.db*"):
                    path.unlink()
                found[feed].append(measure(directory, SYNCD, "refresh", feed))
                expect_rows(directory, count)
    return found
