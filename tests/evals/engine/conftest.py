import json

import pytest
from click.testing import CliRunner

from firstfault.cli import main


@pytest.fixture
def evals(monkeypatch, tmp_path):
    """`firstfault eval` in this process. Any use of the database fails the test."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FIRSTFAULT_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def run(*args, status=0):
        result = CliRunner().invoke(main, ["eval", *map(str, args)])
        assert result.exit_code == status, result.output
        assert ", in invoke" not in result.stderr, "Firstfault itself crashed"
        return json.loads(result.stdout) if "--json" in args else result.output

    return run
