"""Celery workers: a process of their own on Redis, or threads of this process without it."""

import threading
from functools import cache
from typing import Any

from django.conf import settings

from core.jobs.sweep import start_sweeping
from firstfault.celery import app

# Threads everywhere: the work is waiting for providers, and prefork does not run on Windows.
OPTIONS: dict[str, Any] = {
    "pool_cls": "threads",
    "concurrency": settings.CONCURRENCY,
    "without_heartbeat": True,
    "without_mingle": True,
    "without_gossip": True,
}


def run_worker() -> None:
    """Work until stopped."""
    start_sweeping(adopt=True)
    app.Worker(**OPTIONS, loglevel="WARNING", quiet=True).start()


@cache
def start_embedded_worker(*, adopt: bool) -> None:
    """Work in the background of this process, unless there are workers on Redis."""
    if not settings.REDIS_URL:
        worker = app.WorkController(**OPTIONS)
        threading.Thread(target=worker.start, name="celery", daemon=True).start()
        start_sweeping(adopt=adopt)
