"""--help, errors in a command line, and outputs that cannot be written."""

import os
import re
import sys
from dataclasses import asdict
from pathlib import Path

import pytest
import typer

import novikoff as package
from novikoff import InputError
from novikoff.cli import help_text, option_groups
from novikoff.cli.main import app
from novikoff.cli.reading_options import Reading, as_typed
from novikoff.util.files import check_outputs

COMMANDS = typer.main.get_command(app).commands
FLAG = re.compile(r"^  (?:-\w, )?(--[-\w]+)", re.MULTILINE)


@pytest.mark.parametrize("name", COMMANDS)
def test_help_lists_each_option_once(novikoff, name):
    flags = [max(each.opts, key=len) for each in COMMANDS[name].params]
    expected = [flag for flag in flags if flag.startswith("--")] + ["--help"]
    assert sorted(FLAG.findall(novikoff(name, "--help").stdout)) == sorted(expected)


@pytest.mark.parametrize("name", help_text.MAIN_OPTIONS)
def test_a_long_help_is_in_short_groups_with_the_main_options_first(novikoff, name):
    parts = [part for part in novikoff(name, "--help").stdout.split("\n\n") if FLAG.search(part)]
    assert parts[0].startswith("Main options:")
    assert len(FLAG.findall(parts[0])) < 10
    assert max(len(FLAG.findall(part)) for part in parts) < 20


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("fitt", "There is no command 'fitt'. Did you mean fit?"),
        ("fit --kernl", "There is no option '--kernl'. Did you mean --kernel"),
        ("fit --eta", "--eta needs a value."),
        ("fit --trace=1", "--trace takes no value."),
        ("fit --cv x", "--cv must be a whole number"),
        ("fit --form x", "--form must be 'primal' or 'dual'."),
        ("suspects a.csv --top 0", "--top must be a whole number, at least 1."),
        ("export model.json", "--output is required."),
        ("verify", "CERTIFICATE is required."),
        ("generate x y", "Too many arguments: 'x' and 'y'."),
        ("", "Commands:"),
    ],
)
def test_a_wrong_command_line_is_explained(novikoff, line, said):
    assert said in novikoff(*line.split(), status=2).stderr


def test_the_version(novikoff):
    assert novikoff("--version").stdout == f"novikoff {package.__version__}\n"
    root = Path(__file__).parents[2]
    assert f"version: {package.__version__}\n" in (root / "CITATION.cff").read_text("utf-8")
    assert f"## {package.__version__}\n" in (root / "CHANGELOG.md").read_text("utf-8")


def test_only_data_files_have_wildcards(novikoff, tmp_path, monkeypatch):
    """Windows leaves wildcards to the program, and "?" would match the folder named 1."""
    monkeypatch.setattr(option_groups, "SHELL_EXPANDS", False)
    monkeypatch.chdir(tmp_path)
    Path("1").mkdir()
    for name in "a.csv", "b.csv", "[a].csv":
        Path(name).write_text("size,label\n1,yes\n?,no\n5,no\n")
    assert novikoff("fit", "a.c?v", "--na", "?", "--json").json()["rows"] == 3
    assert "1 missing cell" in novikoff("fit", "a.csv", "--na", "?").stdout
    assert novikoff("fit", "?.csv", "--stream", "--json").json()["rows"] == 6
    assert "[a].csv" in novikoff("fit", "[a].csv").stdout
    assert "several files" in novikoff("suspects", "?.csv", status=2).stderr


def test_an_output_can_be_the_null_device(novikoff, examples):
    novikoff("fit", examples / "book.dat", "-o", os.devnull, "--trace-csv", os.devnull)
    novikoff("check", examples / "book.dat", "-o", os.devnull)


def test_a_locked_output_is_refused_before_the_work(tmp_path, monkeypatch):
    (output := tmp_path / "ranked.csv").write_text("old")

    def locked(*arguments):
        raise PermissionError(13, "Permission denied")

    if sys.platform == "win32":
        import _winapi  # Excel, too, opens a file without sharing it.

        handle = _winapi.CreateFile(str(output), _winapi.GENERIC_READ, 0, 0, 3, 0, 0)
    else:
        monkeypatch.setattr(os, "open", locked)
    with pytest.raises(InputError, match="open in Excel"):
        check_outputs([output], [])
    if sys.platform == "win32":
        _winapi.CloseHandle(handle)
    assert output.read_text() == "old"


def test_files_are_told_apart_on_a_drive_that_does_not_number_them(tmp_path, monkeypatch):
    data, model = tmp_path / "data.csv", tmp_path / "model.json"
    data.touch(), model.touch()
    real = os.stat

    def unnumbered(*arguments, **options):
        mode, _number, *rest = real(*arguments, **options)
        return os.stat_result((mode, 0, *rest))

    monkeypatch.setattr(os, "stat", unnumbered)
    check_outputs([model], [data])
    with pytest.raises(InputError, match="is an input"):
        check_outputs([data], [data])


def test_reading_options_are_shown_as_they_are_typed():
    """The playground's command and `verify` show them."""
    reading = Reading(header=False, day_first=False, drop=["a", "b,c"], with_x0=True)
    typed = "--no-header --month-first --drop a --drop b,c --normalize-with-x0"
    assert as_typed(asdict(reading)) == typed.split()
    assert as_typed({"day_first": True, "missing": "drop"}) == ["--day-first", "--missing", "drop"]
