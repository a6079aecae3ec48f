"""Jobs measured at two sizes. Each function takes a size, and gives seconds by the name of the figure."""

import json
import random
import time
from collections.abc import Callable

import workloads
from harness import daemon, expect, refresh, site, upstream

Figures = dict[str, float]


def many_feeds(count: int) -> Figures:
    body = json.dumps([{"id": n, "name": f"n{n}"} for n in range(100)]).encode()
    with upstream(lambda _: body) as address:
        entities = "".join(f"  e{n}: {{key: id, attributes: {{id: integer, name: text}}}}\n" for n in range(count))
        feeds = "".join(f"  f{n}: {{url: '{address}/{n}', entity: e{n}}}\n" for n in range(count))
        with site(f"entities:\n{entities}feeds:\n{feeds}") as directory:
            start = time.perf_counter()
            with daemon(directory):
                return {"feeds in one daemon, from start to healthy": time.perf_counter() - start}


def many_parents(count: int) -> Figures:
    with upstream(lambda target: json.dumps([{"id": f"{target}/{n}"} for n in range(5)]).encode()) as address, site(f"""
entities:
  parent: {{key: id, attributes: {{id: integer}}}}
  child: {{key: id, attributes: {{id: text}}, relationships: {{parent: {{to: parent}}}}}}
feeds:
  parents: {{url: feed.json, entity: parent, records: all}}
  children: {{for_each: parent, url: "{address}/{{id}}", entity: child, map: {{parent: $parent.id}}}}""") as directory:
        workloads.write(directory / "feed.json", "all", ({"id": n} for n in range(count)))
        refresh(directory, "parents", count)
        return {"`for_each` parents": refresh(directory, "children", count * 5)}


TREE = """
entities:
  node:
    key: id
    attributes: {id: integer, text: text}
    relationships: {parent: {to: node}, children: {to: node, many: true, inverse: parent, delete: cascade}}
feeds:
  nodes: {url: feed.json, entity: node, records: all, max_shrink: 100%}
"""


def load_tree(steps: list[tuple[str, list[workloads.Record], int]]) -> Figures:
    figures: Figures = {}
    with site(TREE) as directory:
        for name, records, changed in steps:
            workloads.write(directory / "feed.json", "all", records)
            figures[name] = refresh(directory, "nodes", changed)
    return figures


def wide_record(count: int) -> Figures:
    children = [{"id": n} for n in range(count)]
    return load_tree([("children nested in one record", [{"id": -1, "children": children}], count + 1),
                      ("the same, one child dropped", [{"id": -1, "children": children[1:]}], 1),
                      ("the same, all deleted by cascade", [], count)])


def deep_chain(count: int) -> Figures:
    chain: list[workloads.Record] = [{"id": n, "parent": n - 1 if n else None} for n in range(count)]
    return load_tree([("rows in a chain", chain, count), ("the same, its root deleted", chain[1:], count),
                      ("the same, its root back", chain, count)])


def random_keys(count: int) -> Figures:
    dice = random.Random(1)
    with site("""
entities: {item: {key: id, attributes: {id: text, n: integer}}}
feeds: {items: {url: feed.json, entity: item, records: all}}""") as directory:
        workloads.write(directory / "feed.json", "all", ({"id": f"{dice.getrandbits(128):032x}", "n": n} for n in range(count)))
        return {"records with random keys": refresh(directory, "items", count)}


def long_string(length: int) -> Figures:
    return load_tree([("bytes in one string", [{"id": 1, "text": "line\n" * (length // 5)}], 1)])


# Each with the smaller of its two sizes.
JOBS: list[tuple[Callable[[int], Figures], int]] = [
    (random_keys, 200_000), (many_feeds, 20), (many_parents, 500), (wide_record, 10_000), (deep_chain, 10_000),
    (long_string, 5_000_000)]
