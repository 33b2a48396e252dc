"""Outputs and model replies, each kept on disk the moment it arrives."""

import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from core.errors import CouldNotFinish

FILE_NAME = "cache.sqlite3"
_SET_UP = """
    PRAGMA journal_mode=WAL;
    PRAGMA synchronous=NORMAL;
    CREATE TABLE IF NOT EXISTS entry (
        shelf TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (shelf, key)
    );
"""


class Cache:
    """JSON values by shelf and key. Threads and processes may share one."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._file, self._lock = folder / FILE_NAME, threading.Lock()
        with self._in_turn():
            self._db = sqlite3.connect(
                self._file, timeout=30, isolation_level=None, check_same_thread=False
            )
            self._db.executescript(_SET_UP)

    def get(self, shelf: str, key: str) -> Any:
        with self._in_turn():
            find = "SELECT value FROM entry WHERE shelf = ? AND key = ?"
            row = self._db.execute(find, (shelf, key)).fetchone()
        return row and json.loads(row[0])

    def put(self, shelf: str, key: str, value: Any) -> None:
        with self._in_turn():
            self._db.execute("REPLACE INTO entry VALUES (?, ?, ?)", (shelf, key, json.dumps(value)))

    def clear(self, shelf: str) -> None:
        with self._in_turn():
            self._db.execute("DELETE FROM entry WHERE shelf = ?", (shelf,))

    def close(self) -> None:
        with self._in_turn():
            self._db.close()

    @contextmanager
    def _in_turn(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except sqlite3.Error as error:
            raise CouldNotFinish(
                f"The cache {self._file} cannot be used ({error}). It is safe to delete."
            ) from None
