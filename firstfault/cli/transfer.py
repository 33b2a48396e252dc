"""Commands that bring data in and send it out."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import click

from firstfault.cli.shared import (
    acting_in,
    importing_into,
    json_option,
    project_option,
    say,
    show,
)
from traces.importers.rows import InputFile, PostgresOptions, ReadOptions

skip_bad_option = click.option("--skip-bad", is_flag=True, help="Import the good rows anyway.")
author_option = click.option(
    "--author", default="", metavar="NAME", help="Whose work it is, where a row does not say."
)


def key_values(context: click.Context, option: click.Parameter, given: list[str]) -> dict[str, str]:
    if bad := [pair for pair in given if "=" not in pair]:
        raise click.BadParameter(f'write it as {option.metavar}, not "{bad[0]}".')
    return {key.strip(): value for key, _, value in (pair.partition("=") for pair in given)}


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """The options that say how to read a file, handed over as one `reading` argument."""

    @click.option("--format", metavar="F", help="Only if it is not recognised.")
    @click.option(
        "--map",
        "mapping",
        multiple=True,
        metavar="FIELD=PATH",
        callback=key_values,
        help="Where a field is in a record, as in input=ticket.body.",
    )
    @click.option("--encoding", default="utf-8-sig", help="For a file that is not UTF-8.")
    @click.option("--dates", type=click.Choice(["dmy", "mdy"]), help="Settles 01/02/2026.")
    @click.option("--sheet", metavar="NAME", help="For a workbook with several tables.")
    @functools.wraps(command)
    def with_reading(**arguments: Any) -> None:
        names = ("format", "mapping", "encoding", "dates", "sheet")
        reading = ReadOptions(**{name: arguments.pop(name) for name in names})
        command(reading=reading, **arguments)

    return with_reading


def input_file(stream: BinaryIO) -> InputFile:
    name = str(getattr(stream, "name", "<stdin>"))
    return InputFile("standard input" if name == "<stdin>" else name, stream)


@contextmanager
def _reporting_bad_rows(as_json: bool) -> Iterator[None]:
    """A refused import still answers in JSON, so that a script can list the lines."""
    from traces.import_report import BadRows

    try:
        yield
    except BadRows as refusal:
        if as_json:
            show(as_json, refusal.report.as_json(), "")
        raise


def _show_report(as_json: bool, report: Any, rejected: list[Any]) -> None:
    for row in rejected:
        say(f"Skipped {row.place}: {row.reason}.")
    show(as_json, report.as_json(), str(report))


@click.command("import")
@click.argument("source", metavar="FILE|POSTGRES_URL")
@reading_options
@click.option("--with-notes", is_flag=True, help="Also take the notes in its records.")
@click.option("--with-modes", is_flag=True, help="Also take their failure codes as failure modes.")
@click.option("--with-labels", default="", metavar="QUESTION", help="Also take their verdicts.")
@author_option
@click.option("--dry-run", is_flag=True, help="Say what would happen, and store nothing.")
@skip_bad_option
@project_option
@json_option
def import_(
    source: str,
    reading: ReadOptions,
    with_notes: bool,
    with_modes: bool,
    with_labels: str,
    author: str,
    dry_run: bool,
    skip_bad: bool,
    project: str | None,
    as_json: bool,
) -> None:
    """Import traces from a file, or from PostgreSQL's snapshots and failures tables.

    Nothing is half imported, and importing again adds nothing. A new -p creates the project.
    """
    if "://" in source:
        from traces.importers.postgres import read_postgres, without_password

        name = without_password(source)
        rows = read_postgres(source, PostgresOptions(mapping=reading.mapping))
    else:
        from traces.importers.files import read_traces

        file = input_file(click.File("rb").convert(source, None, click.get_current_context()))  # type: ignore[arg-type]
        name, rows = file.name, read_traces(file, reading)

    with importing_into(project) as lead, _reporting_bad_rows(as_json):
        from firstfault.importing import Extras, import_with_extras

        say(f"Reading {name}")
        extras = Extras(with_notes, with_modes, with_labels, author)
        imported = import_with_extras(lead, name, rows, extras, skip_bad=skip_bad, dry_run=dry_run)
    _show_report(as_json, imported, imported.traces.rejected)
    if dry_run:
        say("That was a dry run: nothing is stored.")


@click.group()
def notes() -> None:
    """Import notes."""


@notes.command("import")
@click.argument("file", type=click.File("rb"))
@reading_options
@click.option("--with-modes", is_flag=True, help="Also take failure codes as failure modes.")
@author_option
@skip_bad_option
@project_option
@json_option
def import_notes(
    file: BinaryIO,
    reading: ReadOptions,
    with_modes: bool,
    project: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Import rows of trace_id and note, with any author and mode."""
    lead = acting_in(project)
    from taxonomy.importing import import_sorted_notes
    from traces.importers.reviews import read_notes

    with _reporting_bad_rows(as_json):
        rows = read_notes(input_file(file), reading)
        report = import_sorted_notes(lead, rows, codes_as_modes=with_modes, **options)
    _show_report(as_json, report, report.rejected)


@click.group()
def labels() -> None:
    """Import pass and fail labels."""


@labels.command("import")
@click.argument("file", type=click.File("rb"))
@click.option("-q", "--question", default="", metavar="QUESTION", help="Created if it is new.")
@reading_options
@author_option
@skip_bad_option
@project_option
@json_option
def import_labels_(
    file: BinaryIO, reading: ReadOptions, project: str | None, as_json: bool, **options: Any
) -> None:
    """Import rows of trace_id and verdict, with any reason, author and pile."""
    lead = acting_in(project)
    from calibration.importing import import_labels
    from traces.importers.reviews import read_labels

    with _reporting_bad_rows(as_json):
        report = import_labels(lead, read_labels(input_file(file), reading), **options)
    _show_report(as_json, report, report.rejected)


@click.command()
@click.argument("what", type=click.Choice(["traces", "notes", "modes", "labels", "verdicts"]))
@click.option(
    "--format",
    type=click.Choice(["jsonl", "csv", "xlsx"]),
    help="[default: by the file's ending, else jsonl]",
)
@click.option("-o", "--output", default="-", metavar="FILE", help="[default: standard output]")
@project_option
@json_option
def export(what: str, format: str | None, output: str, project: str | None, as_json: bool) -> None:
    """Write a project's data as records that import again."""
    lead = acting_in(project)
    from firstfault import exports

    ending = output.rpartition(".")[2].lower()
    format = format or (ending if ending in exports.CONTENT_TYPES else "jsonl")
    with click.open_file(output, "wb") as stream:
        stream.writelines(exports.export(lead, what, format))
