"""Jobs that stay the same while the store grows. Each function fills a store, and yields a timer for each figure."""

import contextlib
import functools
import itertools
import json
import time
from collections.abc import Callable, Iterator

import workloads
from harness import daemon, expect, refresh, site, upstream

Timers = dict[str, Callable[[], float]]


@contextlib.contextmanager
def small_jobs(rows: int) -> Iterator[Timers]:
    """Ten records, as an incremental pass and as a feed of their own, into a large store."""
    latest: list[workloads.Record] = []
    revisions = itertools.count(1)
    with site("") as directory, upstream(
        lambda target: directory / "feed.json" if target == "/large" else json.dumps({"readings": latest}).encode()
    ) as address:
        (directory / "syncd.yaml").write_text(f"""entities:{workloads.READING}feeds:
  large: {{url: "{address}/large", incremental: {{cursor: taken, param: since}}, {workloads.READING_MAP}}}
  small: {{url: "{address}/small", {workloads.READING_MAP}}}""")
        workloads.write(directory / "feed.json", "readings", workloads.readings(rows))
        refresh(directory, "large", rows)

        def seconds(feed: str, first: int) -> float:
            revision = next(revisions)
            latest[:] = [workloads.reading(first + n * 997, revision) for n in range(10)]
            return refresh(directory, feed, 10)

        yield {"incremental pass of 10 records": functools.partial(seconds, "large", 0),
               "feed of 10 records beside a large one": functools.partial(seconds, "small", rows)}


QUERIES = {
    "publisher with its books and their authors": "/publisher?id=eq.7&select=name,books(title,authors(name))",
    "books of one author, by `!inner`": "/book?select=title,authors!inner()&authors.name=eq.Author%20731",
    "authors of one publisher, by two `!inner`": "/author?select=name,books!inner(publisher!inner())&books.publisher.id=eq.7",
    "20 books by year, with authors": "/book?select=title,authors(name)&order=year.desc&limit=20",
    "20 books by key, with publisher": "/book?select=title,publisher!inner(name)&limit=20",
}


@contextlib.contextmanager
def queries(books: int) -> Iterator[Timers]:
    with site(workloads.GRAPH) as directory:
        workloads.write(directory / "feed.json", "publishers", workloads.publishers(books))
        with daemon(directory) as get:
            def seconds(target: str) -> float:
                start = time.perf_counter()
                expect(len(get(target)) > 2, f"{target} is empty")
                return time.perf_counter() - start

            yield {name: functools.partial(seconds, target) for name, target in QUERIES.items()}


# Each with the smaller of its two sizes, and how often it is timed.
JOBS: list[tuple[Callable[[int], contextlib.AbstractContextManager[Timers]], int, int]] = [
    (small_jobs, 200_000, 21), (queries, 10_000, 501)]
