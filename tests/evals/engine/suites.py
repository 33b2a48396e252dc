"""Suites on disk, with a real program as their target."""

import json
import sys
from pathlib import Path

import tomli_w

PYTHON = [sys.executable, "-S", "-E"]
# Logs each case that it is given, and says what the case's metadata tells it to.
DRAFT = """\
import json, sys
case = json.load(sys.stdin)
with open("calls.log", "a") as log:
    log.write(json.dumps(case) + "\\n")
exec(case["metadata"].get("first", ""))
print(json.dumps({"output": case["metadata"].get("say", "It costs 45.")}))
"""
COMMAND = {"command": [*PYTHON, "draft.py"], "sources": ["draft.py"]}
RIGHT, WRONG = "It costs 45.", "It costs 39."
JUDGE = {"version": 2, "definition": {"prompt": "Is it polite?", "model": "openai:gpt-5.5"}}


def case(name, say=None, first=None, **fields):
    metadata = {key: value for key, value in {"say": say, "first": first}.items() if value}
    usual = {"checks": ["mentions_expected"], "expect": {"mentions": [r"\b45\b"]}}
    return {"id": name, "input": f"What does {name} cost?", "metadata": metadata} | usual | fields


def write_suite(cases, target=COMMAND, judges=None, folder="suite", **settings):
    folder = Path(folder)
    for old in folder.glob("cases/*"):
        old.unlink()
    settings = {"name": "drafts", "version": 1, "target": target} | settings
    files = {"suite.toml": tomli_w.dumps(settings), "draft.py": DRAFT}
    files |= {f"cases/{at:03}.json": json.dumps(each) for at, each in enumerate(cases)}
    files |= {f"judges/{name}.toml": tomli_w.dumps(each) for name, each in (judges or {}).items()}
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    return folder


def answered(cases, **settings):
    """A suite whose outputs are in a file, so that no process is started."""
    folder = write_suite([c | {"metadata": {}} for c in cases], {"outputs": "o.jsonl"}, **settings)
    rows = ({"id": c["id"], "output": c["metadata"].get("say", RIGHT)} for c in cases)
    (folder / "o.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return folder


def called(folder="suite"):
    """The ids that the target was given since the last look."""
    log = Path(folder, "calls.log")
    lines = log.read_text().splitlines() if log.exists() else []
    log.unlink(missing_ok=True)
    return sorted(json.loads(line)["id"] for line in lines)


def by_id(run):
    return {each["id"]: each for each in run["cases"]}
