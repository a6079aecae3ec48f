"""Running syncd, timing it, and standing in for its upstream."""

import contextlib
import http.client
import http.server
import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

SYNCD = str(Path(os.environ.get("SYNCD") or Path(__file__).parent.parent / ".build/release/syncd").resolve())
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy") and not name.startswith("SYNCD_")}


class Cost(NamedTuple):
    seconds: float
    mebibytes: float


def expect(holds: bool, complaint: str) -> None:
    if not holds:
        sys.exit(f"wrong result: {complaint}")


@contextlib.contextmanager
def site(configuration: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="syncd-bench-") as name:
        (Path(name) / "syncd.yaml").write_text(configuration)
        yield Path(name)


def measure(directory: Path, *command: str) -> Cost:
    """GNU time reports the peak, because a child of this process would start with this one's."""
    os.sync()
    start = time.perf_counter()
    subprocess.run(["/usr/bin/time", "-f", "%M", "-o", "peak", *command], cwd=directory, env=ENVIRONMENT, check=True, stdout=subprocess.DEVNULL)
    return Cost(time.perf_counter() - start, int((directory / "peak").read_text()) / 1024)


def refresh(directory: Path, feed: str, rows: int) -> float:
    """The seconds that the report gives, which leave out the start of the process. It must have changed `rows` rows."""
    done = subprocess.run([SYNCD, "refresh", "--json", feed], cwd=directory, env=ENVIRONMENT, check=True, stdout=subprocess.PIPE)
    [report] = json.loads(done.stdout)["feeds"]
    changed = sum(sum(counts.values()) for counts in report["entities"].values())
    expect(changed == rows, f"{feed} changed {changed} rows, not {rows}")
    return float(report["seconds"])


@contextlib.contextmanager
def upstream(answer: Callable[[str], bytes | Path]) -> Iterator[str]:
    """A server on loopback. It yields its address."""

    class Handler(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            body = answer(self.path)
            self.send_response(200)
            self.send_header("Content-Length", str(len(body) if isinstance(body, bytes) else body.stat().st_size))
            self.end_headers()
            if isinstance(body, bytes):
                self.wfile.write(body)
            else:
                with body.open("rb") as file:
                    self.connection.sendfile(file)

        def log_message(self, format: str, *arguments: object) -> None:
            pass

    class Server(http.server.ThreadingHTTPServer):
        request_queue_size = 512

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@contextlib.contextmanager
def daemon(directory: Path) -> Iterator[Callable[[str], bytes]]:
    """Waits until every feed is fresh, and yields a way to GET from the socket."""
    with subprocess.Popen([SYNCD, "run"], cwd=directory, env=ENVIRONMENT, stderr=subprocess.DEVNULL) as process:
        connection = http.client.HTTPConnection("localhost")
        connection.sock = socket.socket(socket.AF_UNIX)

        def request(target: str) -> tuple[int, bytes]:
            connection.request("GET", target)
            response = connection.getresponse()
            return response.status, response.read()

        def get(target: str) -> bytes:
            status, body = request(target)
            expect(status == 200, f"{target} gave {status}")
            return body

        try:
            deadline = time.monotonic() + 120
            for ready in (lambda: connection.sock.connect_ex(str(directory / "syncd.sock")) == 0, lambda: request("/_health")[0] == 200):
                while not ready():
                    expect(process.poll() is None and time.monotonic() < deadline, "the daemon did not become healthy")
                    time.sleep(0.01)
            yield get
        finally:
            connection.close()
            process.terminate()
