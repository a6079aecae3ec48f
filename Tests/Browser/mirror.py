"""A real syncd with a small library in it, whose feeds are files."""

import json
import os
import socket
import subprocess
import time
import urllib.error
import urllib.request

SYNCD = os.environ["SYNCD"]
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("SYNCD_")}

CONFIGURATION = """
entities:
  book:
    key: id
    search: [title]
    keep_history: forever
    attributes:
      id: integer
      title: text
      pages: integer
      binding: {type: enum, values: [cloth, paper]}
      extra: json
    relationships:
      author: {to: author}
      shelves: {to: shelf, many: true}
  author:
    key: id
    attributes: {id: integer, name: text}
    relationships:
      books: {to: book, many: true, delete: cascade}
  shelf:
    key: [room, order]
    attributes: {room: text, order: integer}
    relationships:
      books: {to: book, many: true}
  loan: {key: id, attributes: {id: integer, token: text}}
views:
  bindings: SELECT binding, count(*) AS books FROM book GROUP BY binding ORDER BY books DESC
feeds:
  books: {url: books.json, entity: book, every: 1h, max_shrink: 100%}
"""


def book(number, **changes):
    return {
        "id": number,
        "title": f"Volume {number}",
        "pages": number * 10,
        "binding": "paper" if number % 4 else "cloth",
        "author": {"id": 1 + number % 2, "name": ["Ada Moth", "Ben Kelp"][number % 2]},
        "shelves": [{"room": "east & west", "order": number % 3}],
    } | changes


def books(count=120):
    return [book(number) for number in range(1, count + 1)]


class Mirror:
    def __init__(self, directory):
        self.directory = directory
        self.processes = []
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}/_ui/"
        self.configure()
        self.serve(books())

    def configure(self, text=CONFIGURATION, token="none"):
        listen = f'listen: {{address: "127.0.0.1:{self.port}", token: {token}}}'
        (self.directory / "syncd.yaml").write_text(listen + text)

    def serve(self, records):
        (self.directory / "books.json").write_text(json.dumps(records))

    def refresh(self, records, status=0):
        self.serve(records)
        done = subprocess.run([SYNCD, "refresh"], cwd=self.directory, env=ENVIRONMENT, capture_output=True, check=False)
        assert done.returncode == status, done.stderr

    def start(self, *arguments):
        command = [SYNCD, *arguments]
        process = subprocess.Popen(command, cwd=self.directory, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True)
        self.processes.append(process)
        return process

    def start_daemon(self):
        """Gives it once its feed is fresh."""
        daemon = self.start("run")
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        for _ in range(1200):
            assert daemon.poll() is None, "the daemon ended"
            try:
                direct.open(f"http://127.0.0.1:{self.port}/_health").close()
                return daemon
            except urllib.error.URLError:
                time.sleep(0.05)
        raise TimeoutError("the daemon did not become healthy")

    def stop(self):
        for process in self.processes:
            process.kill()
            process.communicate()
