"""How soon the command answers, and what an idle server holds. Memory is read on Linux only."""

import os
import re
import statistics
import subprocess
import time
import urllib.request
from pathlib import Path

from benchmarks.harness import FIRSTFAULT, ROOT, median_ms, report, scratch_installation, serving

RUNS = 5
IDLE_SECONDS = 20  # long enough for the periodic work to have run


def run(*args: str) -> None:
    subprocess.run([*FIRSTFAULT, *args], cwd=ROOT, check=True, capture_output=True)


def seconds_to_first_page() -> float:
    started = time.perf_counter()
    with serving() as server:
        urllib.request.urlopen(f"{server.url}/sign-in").read()
        return time.perf_counter() - started


def idle_megabytes() -> float:
    """After the owner has signed in and seen the demo's home page."""
    with serving() as server:
        browser = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())
        browser.open(server.link).read()
        time.sleep(IDLE_SECONDS)
        status = Path(f"/proc/{server.pid}/status").read_text()
    return int(re.findall(r"VmRSS:\s+(\d+) kB", status)[0]) * 1024 / 10**6


def main() -> None:
    with scratch_installation() as folder:
        run("demo")
        report("--help", median_ms(lambda: run("--help")) / 1000, "s", at_most=0.3)
        usual = statistics.median(seconds_to_first_page() for _ in range(RUNS))
        report("From the command to the first page", usual, "s", at_most=2)
        if Path("/proc/self/status").exists():
            report("Idle server", idle_megabytes(), "MB", at_most=120)

        first = []
        for number in range(RUNS):
            os.environ.update(FIRSTFAULT_HOME=str(folder / str(number)), FIRSTFAULT_DATABASE_URL="")
            first.append(seconds_to_first_page())
        report("The same in an empty data folder", statistics.median(first), "s", at_most=2)


if __name__ == "__main__":
    main()
