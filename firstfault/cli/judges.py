"""Commands for piles, judges and their measurement."""

import json
from pathlib import Path
from typing import Any, BinaryIO

import click

from core.errors import BadInput
from core.stats.gate import DEFAULT_THRESHOLD
from firstfault.cli.reading import input_file, key_values, reading_options, skip_bad_option
from firstfault.cli.shared import (
    GATE_NOT_MET,
    acting_in,
    json_option,
    project_option,
    question_option,
    show,
    wait_for,
)

SHARE = click.FloatRange(0, 1)


@click.group()
def piles() -> None:
    """Split labels into a build pile and a sealed pile."""


@piles.command()
@question_option
@click.option(
    "--build",
    type=click.IntRange(0, 10**6),
    metavar="N",
    help="Traces in the build pile, half of them failing.  [default: 40, or fewer with few labels]",
)
@click.option("--seed", type=click.IntRange(0, 2**62), default=0, metavar="N")
@project_option
@json_option
def split(question: str, build: int | None, seed: int, project: str | None, as_json: bool) -> None:
    """Make a balanced build pile; the sealed pile takes the rest.

    Piles are permanent: running this again only deals out new labels.
    """
    lead = acting_in(project)
    from calibration.piles import split_piles
    from calibration.questions import question_named

    counts = split_piles(lead, question_named(lead, question), build_size=build, seed=seed)
    lines = [
        f"{pile.capitalize()}: {n['fail']} failing, {n['pass']} passing."
        for pile, n in counts.as_json().items()
        if pile != "waiting" or counts.waiting
    ]
    show(as_json, counts.as_json(), "\n".join(lines))


@click.group()
def judge() -> None:
    """Add a model judge, a code check, or verdicts from elsewhere."""


@judge.command()
@click.argument("name")
@question_option
@click.option(
    "--prompt",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Plain instructions; the trace is added to them.",
)
@click.option("--model", metavar="M", help="anthropic:MODEL or openai:MODEL.")
@click.option("--check", metavar="CHECK", help="A built-in check, such as citations_resolve.")
@click.option("--option", multiple=True, metavar="NAME=JSON", callback=key_values)
@click.option("--verdicts", type=click.File("rb"), help="Rows of trace_id, verdict, critique.")
@reading_options
@skip_bad_option
@project_option
@json_option
def add(
    name: str,
    question: str,
    prompt: Path | None,
    model: str | None,
    check: str | None,
    option: dict[str, str],
    verdicts: BinaryIO | None,
    reading: Any,
    skip_bad: bool,
    project: str | None,
    as_json: bool,
) -> None:
    """Add a judge. A known NAME gets a new version."""
    if sum(source is not None for source in (prompt, check, verdicts)) != 1:
        raise click.UsageError("Give one of --prompt, --check and --verdicts.")
    lead = acting_in(project)
    from calibration.evaluators import add_check, add_imported_verdicts, add_judge
    from calibration.questions import question_named
    from core.llm.config import default_model
    from core.llm.messages import ModelName
    from traces.importers.reviews import read_verdicts

    asked = question_named(lead, question)
    if prompt:
        if not (chosen := ModelName.parse(model) if model else default_model()):
            raise click.UsageError("A prompt needs --model, such as anthropic:claude-sonnet-5-6.")
        version = add_judge(lead, asked, name, _text_of(prompt, reading.encoding), chosen)
    elif verdicts:
        file = input_file(verdicts)
        rows = read_verdicts(file, reading)
        version = add_imported_verdicts(lead, asked, name, file.name, rows, skip_bad=skip_bad)
    else:
        options = {key: _json_or_text(value) for key, value in option.items()}
        version = add_check(lead, asked, name, check or "", options)
    data = {"name": name, "version": version.number, "kind": version.kind}
    show(as_json, data, f"Added {version}. Measure it with `firstfault calibrate`.")


@click.command()
@click.argument("name")
@click.option("--pile", type=click.Choice(["sealed", "build"]), default="sealed", show_default=True)
@click.option("--by", metavar="FIELD", help="Also give the rates by this metadata field.")
@click.option("--min-tpr", type=SHARE, default=DEFAULT_THRESHOLD, show_default=True, metavar="X")
@click.option("--min-tnr", type=SHARE, default=DEFAULT_THRESHOLD, show_default=True, metavar="X")
@click.option("--strict", is_flag=True, help="Pass only if both whole intervals clear their bars.")
@click.option(
    "--disagreements", is_flag=True, help="List them. On the sealed pile this is a logged reveal."
)
@project_option
@json_option
def calibrate(
    name: str,
    pile: str,
    by: str | None,
    disagreements: bool,
    project: str | None,
    as_json: bool,
    **gate: Any,
) -> None:
    """Measure a judge against a pile's labels.

    NAME is its latest version, and NAME@1 its first. Exits with 1 if the gate is not met.
    """
    lead = acting_in(project)
    from calibration import results
    from calibration.evaluators import version_named
    from calibration.models import Pile
    from calibration.runs import start_calibration
    from firstfault.cli import reports

    job = wait_for(start_calibration(lead, version_named(lead, name), Pile(pile), **gate))
    run = results.measurement_for(lead, job.result["measurement"])
    result = results.result_of(run)
    slices = results.slices_of(run, by) if by else {}
    data = result.as_json() | {"slices": {value: s.as_json() for value, s in slices.items()}}
    sections = [reports.result_report(result), reports.slices_report(by or "", slices)]
    if disagreements:
        results.reveal(lead, run)
        found = results.disagreements_of(lead, run)
        data["disagreements"] = [each.as_json() for each in found]
        sections += map(reports.disagreement_report, found)
    show(as_json, data, "\n\n".join(filter(None, sections)))
    click.get_current_context().exit(0 if result.gate.passed else GATE_NOT_MET)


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
