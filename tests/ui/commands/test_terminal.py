import json

import pytest
import typer

from ui.commands.common.terminal import note, run, show, show_json, table

HOSTILE = "雨\x1b]0;title\x07\x9b2J\rだ"


def in_a_table(text):
    rows = table("File")
    rows.add_row(text)
    show(rows)


def printed(write, capsys, monkeypatch):
    commands = typer.Typer()
    commands.command("write")(lambda: write(HOSTILE))
    monkeypatch.setattr("sys.argv", ["tsunagi"])
    with pytest.raises(SystemExit):
        run(commands)
    return "".join(capsys.readouterr())


@pytest.mark.parametrize("write", [print, note, show, in_a_table])
def test_an_escape_sequence_prints_as_text(write, capsys, monkeypatch):
    text = printed(write, capsys, monkeypatch)
    assert "雨\\u001b]0;title" in text and text.replace("\n", "").isprintable()


def test_json_keeps_its_meaning(capsys, monkeypatch):
    text = printed(show_json, capsys, monkeypatch)
    assert json.loads(text) == HOSTILE and text.strip().isprintable()


def test_our_own_styles_still_reach_a_terminal(capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    assert "\x1b[1mFile" in printed(in_a_table, capsys, monkeypatch)
