"""A feed with very many parts: what it costs to fetch them all, none and a few."""

import json
from collections.abc import Iterator

from harness import SYNCD, Cost, expect, measure, site, upstream

CONFIGURATION = """
entities:
  shelf: {key: id, attributes: {id: integer, edited: integer}}
  book: {key: id, attributes: {id: integer, title: text}}
feeds:
  shelves: {url: ADDRESS/shelves, entity: shelf}
  books: {url: "ADDRESS/books/{id}", entity: book, for_each: {entity: shelf, refetch: [edited]}, on_error: keep}
"""


def costs(parts: int) -> Iterator[tuple[str, int, Cost]]:
    """Each case with its requests. The server notes them, so that a refresh which skips its work is found out."""
    asked: list[int] = []
    edited: set[int] = set()

    def answer(target: str) -> bytes:
        if target == "/shelves":
            return json.dumps([{"id": n, "edited": int(n in edited)} for n in range(parts)]).encode()
        shelf = int(target.rpartition("/")[2])
        asked.append(shelf)
        return json.dumps([{"id": shelf, "title": f"Book {shelf}, edition {1 + (shelf in edited)}"}]).encode()

    with upstream(answer) as address, site(CONFIGURATION.replace("ADDRESS", address)) as directory:
        for case, due in (("all new", range(parts)), ("none due", range(0)), ("1% changed", range(0, parts, 100))):
            if case == "1% changed":
                edited.update(due)
            measure(directory, SYNCD, "refresh", "shelves")
            asked.clear()
            cost = measure(directory, SYNCD, "refresh", "books")
            expect(sorted(asked) == list(due), f"{case}: {len(asked)} requests, not {len(due)}")
            yield case, len(asked), cost
