"""Commands that add, compare and export judges."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click
from click.core import ParameterSource

from core.errors import BadInput
from core.llm.messages import USUAL_MAX_TOKENS, Effort, ModelName
from firstfault.cli import improving
from firstfault.cli.read_options import (
    fail_value_option,
    input_file,
    key_values,
    reading_options,
    skip_bad_option,
    true_means_option,
)
from firstfault.cli.readings import asking_about_doubts, chosen_columns, reading_json
from firstfault.cli.shared import (
    acting_in,
    json_option,
    pile_option,
    project_option,
    question_option,
    show,
)
from traces.readers.reading import Reading

if TYPE_CHECKING:
    from calibration.models import Question
    from core.models import Member
    from evaluators.base import Evaluator

MODEL_OPTIONS = {"model", "max_tokens", "effort", "temperature"}
# What `judge add` can make an evaluator from, and the options that go with each.
SOURCES = {
    "prompt": {*MODEL_OPTIONS, "example", "needs", "scope"},
    "template": {*MODEL_OPTIONS, "example", "needs", "scope"},
    "rubric": {*MODEL_OPTIONS, "scope"},
    "check": {"option", "scope"},
    "command": {"timeout", "scope"},
    "part": {"scope"},
    "verdicts": set(),
}


@click.group()
def judge() -> None:
    """Add a model judge, a code check, or verdicts from elsewhere."""


judge.add_command(improving.improve)
judge.add_command(improving.save)


@judge.command()
@click.argument("name")
@question_option
@click.option(
    "--prompt",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Plain instructions; the trace is added to them.",
)
@click.option(
    "--template",
    metavar="T",
    help="A ready-made prompt: faithfulness, ignored_disagreement, number_supported, "
    "unperformed_action or contradicted_tool.",
)
@click.option(
    "--rubric",
    metavar="FILE|default",
    help="Scores against each trace's expected answer. `judge export` writes a file to edit.",
)
@click.option("--model", metavar="M", help="anthropic:MODEL or openai:MODEL.")
@click.option(
    "--max-tokens",
    type=int,
    metavar="N",
    help=f"The reply's length, thinking included.  [default: {USUAL_MAX_TOKENS}]",
)
@click.option("--effort", type=click.Choice(get_args(Effort)), help="How long the model thinks.")
@click.option("--temperature", type=float, metavar="T", help="From 0 to 2. Not for Anthropic.")
@click.option(
    "--example", multiple=True, metavar="ID", help="A build-pile trace to show the judge."
)
@click.option(
    "--needs",
    multiple=True,
    metavar="FIELD",
    help="input, output, context, expected or a metadata field. A trace without it gets ERROR.",
)
@click.option("--check", metavar="CHECK", help="A built-in check, such as citations_resolve.")
@click.option("--option", multiple=True, metavar="NAME=JSON", callback=key_values)
@click.option("--command", metavar="LINE", help="Your own check: reads a trace, prints a verdict.")
@click.option(
    "--timeout",
    type=click.IntRange(1, 600),
    default=30,
    show_default=True,
    metavar="SECONDS",
    help="For the command, on one trace.",
)
@click.option("--part", multiple=True, metavar="NAME", help="A check or judge of a pipeline.")
@click.option(
    "--scope",
    multiple=True,
    metavar="RULE",
    help="Only traces that meet it: has_number, several_authors, locale=de and others.",
)
@click.option("--verdicts", type=click.File("rb"), help="Rows of trace_id, verdict, critique.")
@true_means_option
@fail_value_option
@reading_options
@skip_bad_option
@project_option
@json_option
def add(
    name: str,
    question: str,
    reading: Any,
    skip_bad: bool,
    project: str | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Add a judge. A known NAME gets a new version."""
    source = _source_among(given)
    lead = acting_in(project)
    from calibration.judges.versions import add_imported_verdicts, add_version
    from calibration.labels.questions import describe_showing_expected, question_named
    from traces.readers.reviews import read_reviews

    asked = question_named(lead, question)
    showed_expected = asked.wording.shows_expected
    readings: list[Reading] = []
    if source == "verdicts":
        file = input_file(given["verdicts"])
        with asking_about_doubts(as_json):
            rows: list[Any] = list(read_reviews(file, reading, "verdicts", readings.append))
        version = add_imported_verdicts(lead, asked, name, file.name, rows, skip_bad=skip_bad)
    else:
        evaluator = _build_evaluator(lead, asked, given, reading.encoding)
        version = add_version(lead, asked, name, evaluator, from_terminal=True)
    data: dict[str, Any] = {"name": name, "version": version.number, "kind": version.kind}
    lines = [f"Added {version}. Measure it with `firstfault calibrate`."]
    if asked.wording.shows_expected and not showed_expected:
        lines.append(describe_showing_expected(asked))
    if readings:
        used = readings[-1]
        data |= {"reading": reading_json(used), "warnings": used.warnings}
        lines += [chosen_columns(used), *used.warnings]
    show(as_json, data, "\n".join(lines))


@judge.command()
@question_option
@pile_option
@click.option("--against", metavar="NAME", help="The baseline.  [default: the oldest version]")
@project_option
@json_option
def compare(
    question: str, pile: str, against: str | None, project: str | None, as_json: bool
) -> None:
    """Compare the versions that have been run on a pile, trace by trace."""
    lead = acting_in(project)
    from calibration.judges.versions import version_named
    from calibration.labels.questions import question_named
    from calibration.models import Pile
    from calibration.reports.comparing import compared_versions
    from firstfault.cli import reports

    baseline = str(version_named(lead, against).pk) if against else ""
    found = compared_versions(lead, question_named(lead, question), Pile(pile), baseline)
    if baseline not in ("", *(str(each.result.measurement.version_id) for each in found)):
        raise BadInput(f"{against} has not been run on the {pile} pile of {question}.")
    show(as_json, {"judges": [each.as_json() for each in found]}, reports.comparison_report(found))


@judge.command()
@click.argument("name")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="[default: judges/NAME.toml]",
)
@project_option
@json_option
def export(name: str, output: Path | None, project: str | None, as_json: bool) -> None:
    """Write a judge and its measurement to a file, for a Git repository."""
    lead = acting_in(project)
    from calibration.judges.export import file_name, judge_file
    from calibration.judges.versions import version_named

    version = version_named(lead, name)
    path = output or Path("judges", file_name(version))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(judge_file(lead, version).encode())
    except OSError as error:
        raise BadInput(f"{path} cannot be written: {error.strerror}.") from None
    show(as_json, {"file": str(path)}, f"Wrote {version} to {path}.")


def _source_among(given: dict[str, Any]) -> str:
    """Return which of `SOURCES` was given, and refuse any option that does not go with it."""
    origin = click.get_current_context().get_parameter_source
    named = {name for name in given if origin(name) != ParameterSource.DEFAULT}
    sources = named & SOURCES.keys()
    if len(sources) != 1:
        raise click.UsageError(f"Give one of {', '.join(f'--{name}' for name in SOURCES)}.")
    source = sources.pop()
    stray = sorted(named - SOURCES[source] - {source})
    if stray:
        option = stray[0].replace("_", "-")
        raise click.UsageError(f"--{option} does not go with --{source}.")
    return source


def _build_evaluator(
    lead: "Member", question: "Question", given: dict[str, Any], encoding: str
) -> "Evaluator":
    """Build the evaluator that the options of `judge add` describe."""
    from calibration.judges import builders, versions
    from calibration.workbench.prompts import template_named
    from core.llm.config import default_model

    scope = given["scope"]
    if given["check"] is not None:
        options = {key: _json_or_text(value) for key, value in given["option"].items()}
        return builders.build_check(question, given["check"], options, scope)
    if given["command"] is not None:
        return builders.build_command(question, given["command"], given["timeout"], scope)
    if given["part"]:
        parts = [versions.version_named(lead, name) for name in given["part"]]
        return builders.build_pipeline(question, parts, scope)
    config = {} if given["rubric"] in (None, "default") else _rubric_in(Path(given["rubric"]))
    named = given["model"] or config.get("model")
    model = ModelName.parse(named) if named else default_model()
    if not model:
        raise click.UsageError("A judge needs --model, such as anthropic:claude-sonnet-5-6.")
    settings = builders.settings_among(given)
    if given["rubric"] is not None:
        config |= {"model": str(model), "scope": scope or config.get("scope", []), **settings}
        return builders.build_rubric(lead, question, config)
    if given["prompt"]:
        prompt = _text_of(given["prompt"], encoding)
    else:
        template = template_named(given["template"])
        prompt, scope = template.prompt, (*template.scope, *scope)
    return builders.build_judge(
        lead,
        question,
        prompt,
        model,
        examples=given["example"],
        needs=given["needs"],
        scope=scope,
        settings=settings,
    )


def _rubric_in(file: Path) -> dict[str, Any]:
    from evaluators.judge_file import read_judge_file
    from traces.readers.documents import read_file_bytes

    evaluator = read_judge_file(str(file), read_file_bytes(file)).read(str(file))
    if evaluator.kind != "rubric":
        from calibration.models import EvaluatorVersion

        label = EvaluatorVersion.Kind(evaluator.kind).label
        raise BadInput(f"{file} holds a {label.lower()}, not a rubric.")
    return evaluator.config


def _text_of(file: Path, encoding: str) -> str:
    try:
        return file.read_text(encoding=encoding)
    except (UnicodeError, LookupError):
        raise BadInput(
            f"{file} is not {encoding} text. Name its encoding with --encoding."
        ) from None


def _json_or_text(value: str) -> Any:
    try:
        return json.loads(value)
    except ValueError:
        return value
