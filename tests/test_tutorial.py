"""The tutorial's commands run, and print what it shows."""

import re
import shlex
from pathlib import Path

import pytest

from connective.pairs import Pair
from db.labels.label import Label
from tests.conftest import ROOT

TUTORIAL = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")


def without_figures(text):
    """Each CPU's fast path rounds in its own way."""
    return re.sub(r"[\d.]+%|█", "", text).split()


@pytest.mark.large_model
def test_the_tutorials_commands_print_what_it_shows(tsunagi, store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    [note] = re.findall(r"```text\n(.*?)```", TUTORIAL, re.S)
    Path("note.md").write_text(note, encoding="utf-8")
    store.save(Label(Pair("雨が降った。", "試合は中止になった。"), "それで"))  # the reader's click
    commands = re.findall(r"^(?:\$ )?tsunagi (.*)\n((?s:.*?))```", TUTORIAL, re.M)
    assert [command.split()[0] for command, _ in commands] == ["predict", "check", "export"]
    for command, shown in commands:
        result = tsunagi(*shlex.split(command))
        assert result.returncode == int(command.startswith("check")), result.stderr
        wanted = without_figures(" ".join(shown.partition("…")[0].splitlines()[:4]))
        assert without_figures(result.stdout)[: len(wanted)] == wanted
    assert "それで" in Path("labels.csv").read_text(encoding="utf-8")
    assert tsunagi("import", "labels.csv").returncode == 0
