import io
import zipfile

from benchmarks.invented import invented_traces
from benchmarks.workbooks import TEXTS, write_workbook
from tests.traces.importers.reading import lines, traces_in


def test_a_workbook_as_excel_saves_it_reads_like_its_records(tmp_path):
    saved = write_workbook(tmp_path / "saved.xlsx", 3).read_bytes()

    found, expected = traces_in(saved, "saved.xlsx"), traces_in(lines(*invented_traces(3)))

    assert [(t.id, t.output, t.context, t.metadata) for t in found] == [
        (t.id, t.output, t.context, t.metadata) for t in expected
    ]


def test_a_shared_text_in_several_styles_is_one_text_without_its_phonetic_guide(tmp_path):
    styled = "<r><rPr><b/></rPr><t>価</t></r><r><t>_x005F_x0041_</t></r><rPh><t>カ</t></rPh>"
    changed = io.BytesIO()
    with (
        zipfile.ZipFile(write_workbook(tmp_path / "saved.xlsx", 1)) as saved,
        zipfile.ZipFile(changed, "w") as copy,
    ):
        for name in saved.namelist():
            content = saved.read(name).decode()
            copy.writestr(name, content.replace("<t>d-0</t>", styled) if name == TEXTS else content)

    assert [trace.id for trace in traces_in(changed.getvalue(), "saved.xlsx")] == ["価_x0041_"]
