"""Traces by HTTP in this checkout and in another: the rate, memory, searches, and a reader's saves.

git worktree add ../release <commit>
python -m benchmarks.ingest_against_release ../release
"""

import argparse
import filecmp
import http.client
import json
import os
import random
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode, urlsplit

from benchmarks.against_release import Installation
from benchmarks.harness import FIRSTFAULT, ROOT, report, seconds
from benchmarks.invented import invented_traces

LIST = 2000
STEADY_RATE = 1000  # traces a second
SAVES_A_SECOND = 20


class Server(NamedTuple):
    """`firstfault serve`, with a token and the owner's session for its first project."""

    installation: Installation
    pid: int
    address: str
    headers: dict[str, str]

    def ask(self, method: str, path: str, body: bytes | None = None, kind: str = "json") -> bytes:
        headers = self.headers | {"Content-Type": f"application/{kind}"}
        with closing(http.client.HTTPConnection(self.address)) as connection:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            answer = response.read()
        assert response.status == 200, (response.status, answer[:200])
        return answer

    def send(self, traces: bytes) -> None:
        self.ask("POST", "/api/v1/projects/default/traces", traces)

    def find(self, trace_id: str) -> None:
        page = self.ask("GET", f"/p/default/traces?q={trace_id}")
        assert f">{trace_id}<".encode() in page, f"A search missed {trace_id}."

    def save_note(self, trace_key: int) -> None:
        note = urlencode({"trace": trace_key, "revision": 0, "note": "A wrong price"})
        self.ask("POST", "/p/default/read", note.encode(), "x-www-form-urlencoded")

    def wait_until_indexed(self, count: int) -> None:
        """The index takes traces in the order of their keys."""
        with closing(sqlite3.connect(self.installation.home / "firstfault.sqlite3")) as database:
            last = "SELECT rowid FROM traces_tracewords WHERE rowid = ?"
            while not database.execute(last, [count]).fetchall():
                time.sleep(0.05)

    def peak_megabytes(self) -> float:
        """As Linux reports it."""
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1024


@contextmanager
def serving(installation: Installation) -> Iterator[Server]:
    how: dict[str, Any] = {"cwd": installation.checkout, "env": installation.environment}
    quiet: dict[str, Any] = {"text": True, "stderr": subprocess.DEVNULL}
    token = subprocess.check_output([*FIRSTFAULT, "token", "create"], **how, **quiet).strip()
    command = [*FIRSTFAULT, "serve", "--no-browser", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, **how, **quiet) as process:
        try:
            assert process.stdout
            link = process.stdout.readline().strip()
            headers = signed_in_by(link) | {"Authorization": f"Bearer {token}"}
            server = Server(installation, process.pid, urlsplit(link).netloc, headers)
            server.send(b"[]")  # so that all the code is loaded
            yield server
        finally:
            process.kill()


def signed_in_by(link: str) -> dict[str, str]:
    """Return the headers of a browser that has followed a sign-in link."""
    address = urlsplit(link)
    with closing(http.client.HTTPConnection(address.netloc)) as connection:
        connection.request("GET", address.path)
        cookies = connection.getresponse().headers.get_all("Set-Cookie", [])
    values = dict(cookie.partition(";")[0].split("=", 1) for cookie in cookies)
    return {
        "Cookie": "; ".join(f"{name}={value}" for name, value in values.items()),
        "X-CSRFToken": next(value for name, value in values.items() if "csrf" in name),
        "Accept": "application/json",
    }


def lists_of(size: int, length: int, start: int = 0) -> list[bytes]:
    starts = range(start, start + size, length)
    return [json.dumps([*invented_traces(length, at)]).encode() for at in starts]


class Rates(NamedTuple):
    """Traces a second."""

    acknowledged: float
    indexed: float


def measure_burst(name: str, server: Server, bodies: Sequence[bytes]) -> Rates:
    """Send lists one after the other, search for the last trace, and wait for the index."""
    size, started = len(bodies) * LIST, time.perf_counter()
    for body in bodies:
        server.send(body)
    acknowledged = size / (time.perf_counter() - started)
    searching = seconds(lambda: server.find(f"d-{size - 1}"))
    server.wait_until_indexed(size)
    indexed = size / (time.perf_counter() - started)

    report(f"{name}: {size:,} traces in lists of {LIST:,}", acknowledged, "a second")
    report("  until all are in the index", indexed, "a second")
    report("  the page of a search for the last, at once", 1000 * searching, "ms")
    return Rates(acknowledged, indexed)


def measure_saves(server: Server, bodies: Sequence[bytes], length: int, first_key: int) -> None:
    """Save notes at random moments while lists arrive. No save waits for the one before it."""
    duration, chance = len(bodies) * length / STEADY_RATE, random.Random(0)
    moments = sorted(chance.uniform(0, duration) for _ in range(int(duration * SAVES_A_SECOND)))
    started = time.perf_counter()

    def wait_until(moment: float) -> None:
        time.sleep(max(0, started + moment - time.perf_counter()))

    def send_steadily() -> None:
        for number, body in enumerate(bodies):
            wait_until(number * length / STEADY_RATE)
            server.send(body)

    def save(key: int, moment: float) -> float:
        wait_until(moment)
        return 1000 * seconds(lambda: server.save_note(key))

    with ThreadPoolExecutor(20) as pool:
        sending = pool.submit(send_steadily)
        waits = list(pool.map(save, range(first_key, first_key + len(moments)), moments))
        sending.result()
    arrived = len(bodies) * length / max(duration, time.perf_counter() - started)
    name = f"A save while {arrived:,.0f} a second arrive, in lists of {length:,}"
    report(name, statistics.median(waits), "ms")
    report("  95th percentile", statistics.quantiles(waits, n=20)[-1], "ms", at_most=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--size", type=int, default=20_000, help="default: %(default)s")
    options = parser.parse_args()
    os.environ["FIRSTFAULT_REDIS_URL"] = os.environ["FIRSTFAULT_URL"] = ""
    bodies = lists_of(options.size, LIST)
    size = len(bodies) * LIST
    with tempfile.TemporaryDirectory(prefix="firstfault-benchmark-") as folder:
        here = Installation(ROOT, Path(folder, "here"))
        other = Installation(options.checkout, Path(folder, "other"))
        with serving(other) as server:
            theirs = measure_burst("The other", server, bodies)
            report("  the server's peak memory", server.peak_megabytes(), "MB")
        with serving(here) as server:
            ours = measure_burst("This checkout", server, bodies)
            report("  the server's peak memory", server.peak_megabytes(), "MB", at_most=250)
            gain = ours.acknowledged / theirs.acknowledged
            report("This checkout's rate over the other's", gain, "times", at_least=2)
            report("  until all are in the index", ours.indexed / theirs.indexed, "times")
            if not filecmp.cmp(here.exported("default"), other.exported("default"), shallow=False):
                sys.exit("The two checkouts stored the traces differently.")
            measure_saves(server, lists_of(12_000, LIST, size), LIST, first_key=1)
            server.wait_until_indexed(size + 12_000)
            measure_saves(server, lists_of(6_000, 100, 2 * size + 12_000), 100, first_key=1000)


if __name__ == "__main__":
    main()
