"""Tune a process whose threads answer people while others store thousands of traces."""

import ctypes
import platform
import sys

# A thread gives up the interpreter at each query. By default it then waits 5 ms to get it back
# from a busy one, so a save of 20 queries would take a tenth of a second longer.
SWITCH_SECONDS = 0.0005
M_ARENA_MAX = -8  # as glibc's malloc.h numbers it


def tune_for_threads() -> None:
    """Let threads take turns quickly, and share freed memory. Call it before any thread starts."""
    sys.setswitchinterval(SWITCH_SECONDS)
    if platform.libc_ver()[0] == "glibc":
        # Each thread would otherwise keep a pool as large as the largest request that it has had.
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)
