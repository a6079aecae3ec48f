"""What `keep_history` costs, how reads of the past grow, and a replay beside git-history."""

import contextlib
import json
import random
import shutil
import sqlite3
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import workloads
from harness import ENVIRONMENT, SYNCD, Cost, daemon, expect, measure, site

Row = tuple[object, ...]
ROUNDS = 7
CASES = {"cold": False, "identical": False, "1% changed": True}
FIRST_COMMIT = 1_600_000_000


def with_history(configuration: str) -> str:
    return configuration.replace("    key:", "    keep_history: forever\n    key:")


def count(path: Path, table: str) -> int:
    with contextlib.closing(sqlite3.connect(path)) as store:
        return int(store.execute(f"SELECT count(*) FROM {table}").fetchone()[0])


def cost(
    name: str, configuration: str, member: str, records: Callable[[bool], Iterable[workloads.Record]], table: str
) -> Iterator[Row]:
    """For each case, the seconds without and with history, their ratio, and the two stores' megabytes."""
    seconds: dict[str, list[list[float]]] = {case: [[], []] for case in CASES}
    sizes: dict[tuple[str, int], float] = {}
    with site(configuration) as plain, site(with_history(configuration)) as kept:
        for changed in (False, True):
            workloads.write(plain / f"{changed}.json", member, records(changed))
        for _ in range(ROUNDS):
            for path in [*plain.glob("*.db*"), *kept.glob("*.db*")]:
                path.unlink()
            for case, changed in CASES.items():
                for side, directory in enumerate((plain, kept)):
                    (directory / "feed.json").unlink(missing_ok=True)
                    (directory / "feed.json").symlink_to(plain / f"{changed}.json")
                    seconds[case][side].append(measure(directory, SYNCD, "refresh", "--force").seconds)
                    sizes[case, side] = (directory / "cache.db").stat().st_size / 1e6
                rows, versions = count(plain / "cache.db", table), count(kept / "cache.db", f"{table}_history")
                expect(
                    count(kept / "cache.db", f"{table}_history WHERE valid_to IS NULL") == rows,
                    f"{table} lacks versions when {case}",
                )
                expect((versions > rows) == changed, f"{table} has {versions} versions of {rows} rows when {case}")
    for case, sides in seconds.items():
        without, with_it = (statistics.median(side) for side in sides)
        yield (
            f"{name}, {case}",
            f"{without:.2f}",
            f"{with_it:.2f}",
            f"{with_it / without:.2f}",
            f"{sizes[case, 0]:.1f}",
            f"{sizes[case, 1]:.1f}",
        )


def costs() -> Iterator[Row]:
    yield from cost("Flat", workloads.FLAT, "readings", lambda changed: workloads.readings(200_000, changed), "reading")
    yield from cost(
        "Graph", workloads.GRAPH, "publishers", lambda changed: workloads.publishers(100_000, changed), "book"
    )


INCIDENTS = """
entities:
  incident:
    key: id
    keep_history: forever
    attributes: {id: text, name: text, county: text, acres: integer, contained: integer, active: boolean, remark: text}
feeds:
  incidents: {url: feed.json, every: 1d, entity: incident}
"""


def incident(number: int) -> workloads.Record:
    """About 500 bytes."""
    dice = random.Random(number)
    return {
        "id": f"i{number:07}",
        "name": f"Fire {number}",
        "county": f"County {dice.randrange(58)}",
        "acres": dice.randrange(9000),
        "contained": 0,
        "active": True,
        "remark": " ".join(f"{dice.getrandbits(32):08x}" for _ in range(41)),
    }


def scrape(directory: Path, commits: int, rows: int, edits: int) -> Path:
    """Makes a repository in which each commit edits the first row and `edits` others, and replaces one."""
    repository = directory / "scraped"
    subprocess.run(["git", "init", "-q", "-b", "main", repository], env=ENVIRONMENT, check=True)
    dice = random.Random(1)
    records = [incident(number) for number in range(rows)]
    lines = [json.dumps(record) for record in records]
    with subprocess.Popen(
        ["git", "-C", repository, "fast-import", "--quiet"], env=ENVIRONMENT, stdin=subprocess.PIPE
    ) as git:
        assert git.stdin
        for commit in range(commits):
            records[-1] = incident(rows + commit)
            for place in [0, -1, *dice.sample(range(100, rows - 1), edits)]:
                records[place]["contained"] = commit
                lines[place] = json.dumps(records[place])
            body = ("[" + ",\n".join(lines) + "]").encode()
            git.stdin.write(
                f"commit refs/heads/main\ncommitter Scraper <scraper@example.com> {FIRST_COMMIT + commit * 3600} +0000\n"
                f"data 0\nM 644 inline feed.json\ndata {len(body)}\n".encode()
                + body
                + b"\n"
            )
    expect(git.returncode == 0, "git could not make the repository")
    (repository / "feed.json").write_bytes(body)
    (directory / "feed.json").write_bytes(body)
    return repository


def replay(directory: Path, repository: Path) -> Cost:
    return measure(directory, SYNCD, "replay", "incidents", "--git", str(repository), "feed.json")


@contextlib.contextmanager
def past_reads(commits: int) -> Iterator[dict[str, Callable[[], float]]]:
    """Ways to time a read, in a store that so many commits of 50 changes have made."""
    with site(INCIDENTS) as directory:
        replay(directory, scrape(directory, commits, rows=200, edits=48))
        middle = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(FIRST_COMMIT + commits // 2 * 3600))
        with daemon(directory) as get:

            def timed(target: str, answer: bytes) -> Callable[[], float]:
                def run() -> float:
                    start = time.perf_counter()
                    body = get(target)
                    seconds = time.perf_counter() - start
                    expect(answer in body, f"{target} gave {body!r}")
                    return seconds

                return run

            yield {
                "a row that each commit changes, by key at a past time": timed(
                    f"/incident?id=eq.i0000000&_at={middle}", b'"contained":%d,' % (commits // 2)
                ),
                "the log of a row that none changes": timed("/_log?entity=incident&key=i0000001", b'"insert"'),
            }


def replays(commits: int) -> Iterator[Row]:
    """The seconds and the peak memory of a replay of a 1 MB file at two lengths, and those of git-history if it is installed."""
    for length in (commits // 10, commits):
        with site(INCIDENTS) as directory:
            repository = scrape(directory, length, rows=2000, edits=18)
            ours = replay(directory, repository)
            theirs: Row = ("-", "-", "-")
            if other := shutil.which("git-history"):
                run = measure(
                    directory,
                    other,
                    "file",
                    "other.db",
                    str(repository / "feed.json"),
                    "--repo",
                    str(repository),
                    "--id",
                    "id",
                    "--silent",
                )
                expect(
                    count(directory / "other.db", "item_version") == count(directory / "cache.db", "incident_history"),
                    "the versions differ",
                )
                theirs = (f"{run.seconds:.1f}", f"{run.mebibytes:.0f}", f"{run.seconds / ours.seconds:.1f}")
            yield f"{length:,}", f"{ours.seconds:.1f}", f"{ours.mebibytes:.0f}", *theirs
