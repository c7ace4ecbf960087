import sys
import tomllib

import pytest

from connective.runtime.extras import EXTRAS
from tests.conftest import ROOT


def test_each_message_names_an_extra_that_brings_the_package():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    for extra, (_, package) in EXTRAS.items():
        [requirement] = project["optional-dependencies"][extra]
        assert requirement.startswith(f"{package}>=")
        assert requirement not in project["dependencies"]


@pytest.mark.parametrize(
    ("extra", "command"),
    [
        ("lsp", "lsp"),
        ("research", "study a.txt --task b.csv"),
    ],
)
def test_a_command_names_the_extra_that_it_lacks(tsunagi, monkeypatch, tmp_path, extra, command):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, EXTRAS[extra][0], None)
    result = tsunagi(*command.split())
    [line] = result.stderr.splitlines()
    assert result.returncode == 1
    assert line.endswith(f"pip install 'tsunagi[{extra}]'")
