import json
import shutil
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


def test_a_model_names_the_dictionary_that_it_lacks(tsunagi, tiny, monkeypatch, tmp_path):
    folder = shutil.copytree(tiny, tmp_path / "bert")
    config = {"word_tokenizer_type": "mecab", "mecab_kwargs": {"mecab_dic": "unidic_lite"}}
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
    monkeypatch.setitem(sys.modules, "unidic_lite", None)
    result = tsunagi("predict", "雨だ。", "出かける。", "--model", folder)
    assert result.returncode == 1
    assert result.stderr.endswith("pip install 'tsunagi[unidic]'\n")
