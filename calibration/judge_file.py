"""A judge and its measurement as one TOML file, to keep beside the code that it judges."""

import re
import tomllib
from pathlib import Path
from typing import Any

import tomli_w

from calibration import explain
from calibration.definitions import Definition, read_definition
from calibration.models import EvaluatorVersion
from calibration.trust import trust
from core.errors import BadInput
from core.models import Member, Role


def file_name(version: EvaluatorVersion) -> str:
    stem = re.sub(r"[^\w-]+", "-", version.evaluator.name).strip("-")
    return f"{stem or 'judge'}.toml"


def judge_file(lead: Member, version: EvaluatorVersion) -> str:
    """Holds totals only, so that it gives nothing of a sealed pile away."""
    lead.require(Role.LEAD)
    earned, question = trust(version), version.evaluator.question
    document: dict[str, Any] = {
        "name": version.evaluator.name,
        "version": version.number,
        "kind": version.kind,
        "trust": earned.level,
        "question": {"name": question.name, "text": question.wording.text},
        "definition": version.config,
    }
    if result := earned.result:
        run = result.measurement
        document["measurement"] = {
            "question": run.wording.text,
            "measured_at": run.created_at.replace(microsecond=0),
            "optimistic": result.optimistic,
            "versions_tried": result.versions_tried,
            "caveats": explain.caveats(result),
            **result.score.as_json(),
            "gate": result.gate.as_json(),
        }
    return tomli_w.dumps(_without_nulls(document), multiline_strings=True)


def read_judge_file(path: Path) -> Definition:
    """Only `kind` and `[definition]` are read, so a file written by hand needs no more."""
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        if not isinstance(document.get("definition"), dict) or "kind" not in document:
            raise BadInput('it needs a line such as kind = "rubric", and a [definition] table.')
        return read_definition(str(document["kind"]), document["definition"])
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeError:
        raise BadInput(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except RecursionError:
        raise BadInput(f"{path} is nested too deeply to be a judge's file.") from None
    except ValueError as error:
        raise BadInput(f"{path} is not valid TOML: {error}.") from None
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None


def _without_nulls(value: Any) -> Any:
    """TOML has none."""
    if isinstance(value, dict):
        return {key: _without_nulls(each) for key, each in value.items() if each is not None}
    if isinstance(value, list):
        return [_without_nulls(each) for each in value if each is not None]
    return value
