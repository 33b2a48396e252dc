"""Small inputs that could cost much, each with words from its refusal or its cheap answer.

A case makes its input, and returns the function that hands it to the product.
"""

import gzip
import io
import json
import sys
import threading
from collections import Counter
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer

from django.test import RequestFactory

from core.llm.messages import Endpoint, ModelName, Request
from core.llm.providers import send
from core.models import Member, Role
from evals.cases.importing import import_cases
from evaluators.checks.schemas import hold_against
from evaluators.judge_file import read_judge_file
from firstfault.api import otlp
from firstfault.api.bodies import read_json_body
from maintenance.backup.completeness import require_complete
from maintenance.backup.file import Backup
from taxonomy.files.yaml_file import read_taxonomy
from taxonomy.grouping.pasted_text import read_pasted_text
from tests.limits.inputs import (
    BACKUP_START,
    MAIN,
    cell,
    empty_objects,
    gzipped,
    one_list_of,
    parquet,
    protobuf_field,
    repeated_text,
    workbook,
    zipped,
)
from traces.display.markup import Markup
from traces.readers.files import read_traces
from traces.readers.reviews import read_reviews
from traces.readers.rows import BadRow, InputFile, ReadOptions
from traces.record import TraceRecord
from traces.search.answer_patterns import answer_matches
from transfer.sources.http import Api

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

CASES = {}
PUNCTUATION = "brackets and commas"
SUITE = {"suite.toml": 'name = "s"'}
INSPECT = {"header.json": '{"eval": {"task": "t", "model": "m"}}'}
SAMPLE = "samples/1_epoch_1.json"


def case(expected):
    def add(function):
        CASES[function.__name__] = function, expected
        return function

    return add


def file_of(name, content):
    return InputFile(name, io.BytesIO(content.encode() if isinstance(content, str) else content))


def summary(rows):
    """Count the rows by their kind, and the bad ones by their reason."""
    return dict(Counter(r.reason if isinstance(r, BadRow) else type(r).__name__ for r in rows))


def as_traces(name, content):
    return lambda: summary(read_traces(file_of(name, content)))


def as_reviews(contents, name, content):
    return lambda: summary(read_reviews(file_of(name, content), ReadOptions(), contents))


def as_suite(files):
    file = file_of("suite.zip", zipped(SUITE | files))
    return partial(import_cases, Member(role=Role.LEAD), None, file, {})


def as_backup(piece, megabytes, start=b"", end=b""):
    content = gzipped(BACKUP_START + start, piece, megabytes, end)
    return lambda: require_complete(Backup("b", io.BytesIO(content)))


def posted(content, content_type="application/json"):
    headers = {"Content-Encoding": "gzip"}
    return RequestFactory().generic("POST", "/", content, content_type, headers=headers)


def server_that_answers(content):
    """Start a server on loopback that gives every request this gzip, and return its address."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(200)
            self.send_header("Content-Encoding", "gzip")
            self.end_headers()
            self.wfile.write(content)

    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def as_answer(text):
    return lambda: Markup(TraceRecord(output=text)).answer(text)[:30]


# Taxonomies, patterns and schemas


@case("once its aliases are written out")
def taxonomy_of_nested_aliases():
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 12)]
    text = "\n".join(["a0: &a0 x", *levels, "origin: *a11", "failure_modes: []"])
    return partial(read_taxonomy, "t.yaml", text.encode())


@case("once its aliases are written out")
def taxonomy_with_a_long_key_many_times():
    text = f"a: &a {'x ' * 200_000}\n" + "*a : 1\n" * 5000
    return partial(read_taxonomy, "t.yaml", text.encode())


@case("50,000 values")
def taxonomy_of_tiny_values():
    return partial(read_taxonomy, "t.yaml", b"[" + b"a," * 490_000 + b"]")


@case("over 1 MB")
def taxonomy_as_a_packed_export():
    return partial(read_taxonomy, "t.jsonl", gzipped(b'{"name": "', b"a ", 50, b'"}'))


@case("repeats too often")
def pattern_of_nested_groups():
    return partial(answer_matches, "(" * 24 + "a" + ")+" * 24)


@case("repeats too often")
def pattern_with_a_long_group_many_times():
    return partial(answer_matches, "(" + "[ab]" * 200 + "){99999}")


@case("repeats too often")
def pattern_that_repeats_nothing_many_times():
    return partial(answer_matches, "(?:(?:a{0}){9999}){9999}")


@case("repeats too often")
def pattern_of_sets_with_full_case_folding():
    return partial(answer_matches, r"(?fi)[\w\s]{60000}")


@case("repeats too often")
def pattern_of_ranges_with_full_case_folding():
    return partial(answer_matches, r"(?V1i)[a-\uffff]{50000}")


@case("100")
def many_large_patterns():
    return lambda: sum(bool(answer_matches(f"a{{{40_000 + n}}}")) for n in range(100))


@case("took too long")
def schema_of_nested_references():
    parts = {f"a{n}": {"allOf": [{"$ref": f"#/$defs/a{n + 1}"}] * 2} for n in range(40)}
    schema = {"$defs": parts | {"a40": {}}, "$ref": "#/$defs/a0"}
    return partial(hold_against, schema, 1, "answer")


# Suites and judges


@case("unpacks to more than")
def suite_that_unpacks_far():
    return as_suite({f"cases/{n}.json": " " * 10_000_000 for n in range(7)})


@case(PUNCTUATION)
def suite_of_empty_objects():
    return as_suite({"cases/a.json": empty_objects(10_000_000)})


@case("limit of 20,000 cases")
def suite_of_too_many_cases():
    return as_suite({"cases/a.json": "[" + '{"id": "a", "input": "b"},' * 500_000 + "{}]"})


@case("nested more than 100 deep")
def judge_with_an_endless_key():
    return partial(read_judge_file, "judge.toml", b"a" + b".a" * 100_000 + b" = 1")


@case("limit of 10 MB")
def suite_settings_of_blank_lines():
    return as_suite({"suite.toml": "\n" * 30_000_000})


# Backups


@case("a line unpacks")
def backup_with_one_huge_line():
    return as_backup(b"a", 2000, start=b'["')


@case("not a whole Firstfault backup")
def backup_of_blank_lines():
    return as_backup(b"\n", 400)


@case("more lines")
def backup_of_tiny_rows():
    return as_backup(b"[1]\n", 400, start=b'{"project":1,"table":"core.alert","columns":["id"]}\n')


@case("not a whole Firstfault backup")
def backup_with_a_row_of_empty_objects():
    return as_backup(b"{},", 60, start=b"[", end=b"{}]\n")


@case("not a whole Firstfault backup")
def backup_with_a_huge_heading():
    return as_backup(b'"ab",', 100, b'{"project":1,"table":"t","columns":[', b'"a"]}\n')


# Text files


@case("lines")
def gzip_of_blank_lines():
    return as_traces("t.jsonl.gz", gzipped(b"", b"\n", 400))


@case("lines")
def gzip_of_blank_rows():
    return as_traces("t.csv.gz", gzipped(b"input,output\n", b"\r", 400))


@case("records")
def gzip_of_empty_records():
    return as_reviews("notes", "t.json.gz", gzipped(b"[", b"{},", 60, b"{}]"))


@case(PUNCTUATION)
def line_of_empty_objects():
    return as_traces("t.jsonl.gz", gzipped(b'{"input": "a", "b": [', b"{},", 60, b"{}]}"))


@case(PUNCTUATION)
def list_item_of_empty_objects():
    return as_traces("t.json.gz", gzipped(b'[{"input": "a", "b": [', b"{},", 60, b"{}]}]"))


@case(PUNCTUATION)
def cell_of_empty_objects():
    start = b'input,output,context\na,b,"['
    return as_traces("t.csv.gz", gzipped(start, b"{},", 40, b'{}]"\n'))


@case("nested more than 100 deep")
def deep_json():
    return as_traces("t.json", '{"input": ' + "[" * 100_000)


@case("16,384 columns")
def header_of_a_million_columns():
    return as_traces("t.csv", "input,output" + ",a" * 1_000_000 + "\na,b\n")


@case("16,384 columns")
def row_of_commas():
    return as_traces("t.csv.gz", gzipped(b"input,output\na,b\n", b",", 60, b"x\n"))


@case("cells")
def wide_header_over_short_rows():
    header = ",".join(f"c{n}" for n in range(16_000))
    return as_traces("t.csv", f"input,output,{header}\n" + "a,b\n" * 20_000)


@case("'TraceRow': 1")
def record_of_many_fields():
    fields = {"input": "a", "output": "b"} | {f"c{n}": "x" for n in range(20_000)}
    return as_traces("t.jsonl", json.dumps(fields))


# Notes and labels


@case("over 100,000 records")
def note_with_a_million_revisions():
    start = b'{"trace_id": "d-1", "note": "n", "revisions": ['
    revision = b'{"at": "2026-01-01T00:00:00Z", "number": 1, "note": "x"},'
    return as_reviews("notes", "n.jsonl.gz", gzipped(start, revision, 30, b"{}]}\n"))


@case("its critique is longer than the limit of 20,000 characters")
def critique_of_five_megabytes():
    return as_reviews(
        "verdicts", "v.csv", "trace_id,verdict,critique\nd-1,fail," + "a " * 2_500_000
    )


@case("its note is longer than the limit of 20,000 characters")
def note_of_five_megabytes():
    return as_reviews("notes", "n.csv", "trace_id,note\nd-1," + "word " * 1_000_000)


@case("its reason is longer than the limit of 20,000 characters")
def reason_of_five_megabytes():
    return as_reviews("labels", "l.csv", "trace_id,verdict,reason\nd-1,fail," + "word " * 1_000_000)


@case("together are longer than the limit")
def reasons_of_one_label_in_many_rows():
    rows = "".join(f"d-1,fail,reason {n:0100}\n" for n in range(10_000))
    return as_reviews("labels", "l.csv", "trace_id,verdict,reason\n" + rows)


@case("1,000 failure modes")
def grid_of_thousands_of_modes():
    header = ",".join(f"Failure mode: m{n}" for n in range(5000))
    return as_reviews("labels", "g.csv", f"trace_id,{header}\nd-1" + ",1" * 5000)


@case("1,000,000 labels")
def grid_of_blanks():
    header = ",".join(f"Failure mode: m{n}" for n in range(500))
    rows = "".join(f"d-{n},x\n" for n in range(2100))
    return as_reviews("labels", "g.csv", f"trace_id,{header}\nd{',x' * 500}\n{rows}")


# Workbooks, Parquet and Inspect logs


@case("1,048,576")
def workbook_with_a_far_row():
    return as_traces("t.xlsx", workbook(f'<row r="2000000000">{cell("a")}</row>'))


@case("'TraceRow': 5000")
def workbook_with_far_empty_cells():
    rows = (f'<row>{cell(f"q{n}")}{cell("b")}<c r="XFD{n}"/></row>' for n in range(2, 5002))
    return as_traces("t.xlsx", workbook("".join(rows)))


@case("cells")
def workbook_with_far_filled_cells():
    rows = (f"<row>{cell('a')}{cell('b', f'XFD{n}')}</row>" for n in range(2, 10_000))
    return as_traces("t.xlsx", workbook("".join(rows)))


@case("larger than the limit")
def workbook_with_one_text_across_a_row():
    row = "<row>" + '<c t="s"><v>0</v></c>' * 10_000 + "</row>"
    return as_traces("t.xlsx", workbook(row, shared="a" * 1_000_000))


@case("characters")
def workbook_with_one_text_down_a_column():
    rows = '<row><c t="s"><v>0</v></c></row>' * 10_000
    return as_traces("t.xlsx", workbook(rows, shared="a" * 10_000_000))


@case("XML tags")
def workbook_of_styles():
    styles = f'<styleSheet xmlns="{MAIN}"><cellXfs>{"<xf/>" * 5_000_000}</cellXfs></styleSheet>'
    return as_traces("t.xlsx", workbook("", styles=styles))


@case("characters")
def parquet_with_one_text_in_every_row():
    return as_traces("t.parquet", parquet(input=repeated_text("a" * 20_000_000, 1000)))


@case("characters")
def parquet_with_one_text_all_through_a_list():
    texts = one_list_of(repeated_text("a" * 1_000_000, 100_000))
    return as_traces("t.parquet", parquet(input=["a"], context=texts))


@case("cells")
def parquet_of_empty_rows():
    import pyarrow

    return as_traces("t.parquet", parquet(input=pyarrow.nulls(20_000_000, pyarrow.int8())))


@case(PUNCTUATION)
def inspect_log_of_empty_objects():
    files = INSPECT | {SAMPLE: empty_objects(15_000_000)}
    return as_traces("t.eval", zipped(files, zipfile.ZIP_ZSTANDARD, zipfile))


@case("unpacks to more than")
def inspect_log_that_unpacks_far():
    files = INSPECT | {SAMPLE: b" " * 70_000_000}
    return as_traces("t.eval", zipped(files, zipfile.ZIP_ZSTANDARD, zipfile))


@case("damaged")
def inspect_log_that_understates_a_size():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_ZSTANDARD) as archive:
        archive.writestr(*INSPECT.copy().popitem())
        with archive.open(SAMPLE, "w") as sample:
            sample.writelines([b" " * 1_000_000] * 1000)
        archive.getinfo(SAMPLE).file_size = 1_000_000
    return as_traces("t.eval", buffer.getvalue())


# Requests and replies


@case(PUNCTUATION)
def request_of_empty_objects():
    return partial(read_json_body, posted(gzipped(b"[", b"{},", 20, b"{}]")))


@case("nearly all empty")
def spans_of_empty_attributes():
    content = protobuf_field(9, b"") * 10_000_000
    for number in (2, 2, 1):  # in a span, in a scope, in a resource
        content = protobuf_field(number, content)
    request = posted(gzip.compress(content, 1), otlp.PROTOBUF)
    return lambda: len(list(otlp._spans(otlp._decoded(request))))


@case("not one that Phoenix gives")
def tracing_tool_that_answers_empty_objects():
    api = Api("Phoenix", server_that_answers(gzipped(b"[", b"{},", 20, b"{}]")), {}, [])
    return lambda: len(api.post("/", {}))


@case("over 20 MB")
def tracing_tool_that_answers_without_end():
    api = Api("Phoenix", server_that_answers(gzipped(b"", b" ", 2000)), {}, [])
    return partial(api.post, "/", {})


def as_model_reply(provider, content):
    request = Request(ModelName(provider, "m"), "system", "user", {"type": "object"})
    return partial(send, request, Endpoint("key", server_that_answers(content)))


@case("over 20 MB")
def openai_server_that_answers_without_end():
    return as_model_reply("openai", gzipped(b"", b" ", 2000))


@case("over 20 MB")
def anthropic_server_that_answers_without_end():
    return as_model_reply("anthropic", gzipped(b"", b" ", 2000))


@case("not the JSON")
def pasted_reply_of_broken_objects():
    return partial(read_pasted_text, '{"a"</think>' * 40_000)


@case("not the JSON")
def pasted_reply_of_curly_quotes():
    return partial(read_pasted_text, '":“' * 160_000)


# Showing a trace


@case('class="plain"')
def markdown_of_ragged_tables():
    table = "|a" * 250 + "|\n" + "|-" * 250 + "|\n" + "a\n" * 250 + "\n"
    return as_answer(table * 60)


@case("<")
def markdown_of_nested_images():
    return as_answer("![" * 2000 + "a" + "](http://a)" * 2000)


@case("<")
def markdown_of_stars():
    return as_answer(" *a **b ~~c `" * 7000)


@case("<")
def markdown_of_nested_quotes():
    return as_answer(">" * 40 + " a\n" + "a\n" * 45_000)


@case("<")
def json_tree_of_tiny_values():
    return as_answer("[" * 28 + "1," * 49_000 + "1" + "]" * 28)
