from pathlib import Path

import pytest

from tests.evals.engine.suites import COMMAND, DRAFT, PYTHON, called, case, write_suite


@pytest.fixture
def suite(evals, monkeypatch):
    """Run once already."""
    monkeypatch.setenv("MODEL", "small")
    target = COMMAND | {"sources": ["prompts", "../shared*.txt"]}
    folder = write_suite([case("a"), case("b")], target, pins={"model": "$MODEL"})
    (folder / "prompts/en").mkdir(parents=True)
    (folder / "prompts/en/system.txt").write_text("Be brief.")
    Path("shared.txt").write_text("Be kind.")
    assert evals("run", folder, "--json")["pins"]["model"] == "small"
    assert called() == ["a", "b"]
    return folder


def test_nothing_is_called_twice(evals, suite):
    assert "From the cache: 2 of 2 outputs" in evals("run", suite)
    assert called() == []


@pytest.mark.parametrize(
    "file", ["suite/draft.py", "suite/prompts/en/system.txt", "suite/prompts/new.txt", "shared.txt"]
)
def test_an_edit_is_never_hidden(evals, suite, file):
    Path(file).write_text(DRAFT + "# edited")
    evals("run", suite)

    assert called() == ["a", "b"]


def test_an_edit_behind_a_linked_folder_is_not_hidden(evals, suite):
    Path("elsewhere").mkdir()
    (suite / "prompts/linked").symlink_to(Path("elsewhere").resolve())
    Path("elsewhere/.tone").write_text("Be warm.")
    evals("run", suite)

    assert called() == ["a", "b"]


def test_a_changed_pin_or_fresh_calls_again(evals, suite, monkeypatch):
    evals("run", suite, "--fresh")
    monkeypatch.setenv("MODEL", "large")
    evals("run", suite)

    assert called() == ["a", "a", "b", "b"]


def test_an_output_that_a_fresh_run_no_longer_got_does_not_come_back(evals):
    suite = write_suite([case("a", first="import os; assert not os.path.exists('down')")])
    evals("run", suite)
    (suite / "down").touch()

    evals("run", suite, "--fresh", status=3)
    evals("run", suite, "--fresh", "--resume", status=3)
    evals("run", suite, status=3)


def test_a_new_input_is_called_while_a_new_expectation_is_only_graded(evals):
    evals("run", write_suite([case("a"), case("b")]))
    called()

    edited = [case("a", input="And now?"), case("b", expect={"mentions": ["39"]})]
    assert evals("run", write_suite(edited), "--json", status=1)["gate"]["blocking"] == ["b"]
    assert called() == ["a"]


def test_without_sources_nothing_outlasts_the_run(evals):
    suite = write_suite([case("a")], {"command": [*PYTHON, "draft.py"]})
    evals("run", suite)
    evals("run", suite)
    evals("run", suite, "--resume")

    assert called() == ["a", "a", "a"]


def test_a_crash_is_tried_again(evals):
    suite = write_suite([case("a", first="1/0"), case("b")])
    evals("run", suite, status=1)
    evals("run", suite, status=1)

    assert called() == ["a", "a", "b"]


def test_an_output_made_while_a_source_was_edited_is_not_kept(evals):
    cases = [case("a", first="open('draft.py', 'a').write('# edited')")]
    evals("run", write_suite(cases))
    evals("run", write_suite(cases))  # which puts the file back as it was

    assert called() == ["a", "a"]


def test_a_source_that_matches_nothing_is_refused(evals):
    suite = write_suite([case("a")], COMMAND | {"sources": ["promts/*"]})

    assert '"promts/*" matches no file' in evals("run", suite, status=2)


def test_a_damaged_cache_is_named(evals):
    Path("kept").mkdir()
    Path("kept/cache.sqlite3").write_text("not a database" * 20)

    assert "safe to delete" in evals("run", write_suite([case("a")]), "--cache", "kept", status=3)
