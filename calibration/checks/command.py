"""The user's own check: a program that reads a trace as JSON and prints a verdict."""

import hashlib
import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from calibration.outcome import Finding, Outcome
from core.errors import CouldNotFinish
from core.text import storable
from traces.record import TraceRecord

_MOST_OUTPUT = 100_000  # bytes
_SHOWN = 500  # characters
_SHOWN_FIELDS = ("id", "input", "output", "context", "citations", "messages", "error", "metadata")


def run_command(words: Sequence[str], folder: str, seconds: float, trace: TraceRecord) -> Finding:
    """No shell is involved, and the trace is never part of the command line."""
    # Files, not pipes, so that a program that floods or never reads cannot block the worker.
    with (
        tempfile.TemporaryFile() as stdin,
        tempfile.TemporaryFile() as stdout,
        tempfile.TemporaryFile() as stderr,
    ):
        stdin.write(json.dumps({name: getattr(trace, name) for name in _SHOWN_FIELDS}).encode())
        stdin.seek(0)
        try:
            process = subprocess.Popen(
                words,
                cwd=folder,
                env={k: v for k, v in os.environ.items() if not k.startswith("FIRSTFAULT_")},
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        except OSError as error:
            raise CouldNotFinish(f"Could not start {words[0]} in {folder}: {error}.") from None
        try:
            status = process.wait(seconds)
        except subprocess.TimeoutExpired:
            _end(process)
            return Finding(Outcome.ERROR, f"The command took more than {seconds:g} seconds.")
        if status:
            said = _last_of(stderr)[-_SHOWN:]
            return Finding(Outcome.ERROR, f"The command ended with status {status}. {said}".strip())
        return _finding_in(_last_of(stdout))


def fingerprints(words: Sequence[str], folder: str) -> dict[str, str]:
    """A hash of each file that the command names. Installed programs are not the user's code."""
    home = Path(folder).resolve()
    hashes = {}
    for position, word in enumerate(words):
        with suppress(OSError):
            if (file := home / word).is_file() and (position or home in file.resolve().parents):
                hashes[word] = hashlib.sha256(file.read_bytes()).hexdigest()
    return hashes


def _finding_in(printed: str) -> Finding:
    with suppress(ValueError, RecursionError):
        match json.loads(printed):
            case {"verdict": str(verdict), **rest}:
                critique, quote = (storable(str(rest.get(k) or "")) for k in ("critique", "quote"))
                return Finding(Outcome(verdict.strip().upper()), critique, quote or None)
    expected = '{"verdict": "PASS"}, FAIL or NOT_APPLICABLE'
    return Finding(
        Outcome.ERROR, f"The command should print {expected}. It printed: {printed[:_SHOWN]}"
    )


def _last_of(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - _MOST_OUTPUT))
    return storable(file.read(_MOST_OUTPUT).decode(errors="replace")).strip()


def _end(process: "subprocess.Popen[bytes]") -> None:
    if sys.platform == "win32":
        process.kill()
    else:
        os.killpg(process.pid, signal.SIGKILL)  # its children too
    process.wait()
