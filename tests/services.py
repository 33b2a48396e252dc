"""Throwaway PostgreSQL and Redis servers. A missing one skips its tests, or fails them in CI."""

import os
import shutil
import socket
import subprocess
import time
import uuid
from urllib.parse import urlsplit

import psycopg
import pytest


def unavailable(reason):
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, what, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return result


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def postgres_url():
    """An empty database on the server that FIRSTFAULT_TEST_POSTGRES_URL names."""
    server = os.environ.get("FIRSTFAULT_TEST_POSTGRES_URL")
    if not server:
        unavailable("no PostgreSQL: set FIRSTFAULT_TEST_POSTGRES_URL to a server for tests")
    name = f"firstfault_test_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        yield urlsplit(server)._replace(path=f"/{name}").geturl()
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def redis_url(tmp_path):
    if not shutil.which("redis-server"):
        unavailable("no Redis: redis-server is not on PATH")
    port = free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as server:
        wait_until(lambda: listening(port), "Redis")
        yield f"redis://127.0.0.1:{port}/0"
        server.terminate()
