"""A command replaces its own earlier output, and no other file."""

import pytest

from connective.pairs.pair import Pair
from db.labels.label import Label

TEXT = "朝から強い雨が降っていた。しかし、試合は最後まで続いた。\n"
WRITERS = {
    "out.jsonl": ("mine", "text.txt", "-o"),
    "out.zip": ("versions", "export", "compact"),
    **{f"labels.{suffix}": ("export",) for suffix in ("jsonl", "csv", "xlsx")},
    "tasks.json": ("export", "--format", "label-studio", "--model", "compact"),
    "report.html": ("evaluate", "pairs.jsonl", "--model", "compact", "--html"),
}
PRECIOUS = [
    '{"first": "雨だ。", "second": "行く。", "connective": "でも"}\n',
    "first,second,connective\n雨だ。,行く。,でも\n",
    '[{"id": 1, "data": {"first": "雨だ。", "tsunagi_pair": 1}, "annotations": []}]',
    "<!doctype html><title>論文</title>",
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, store):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "text.txt").write_text(TEXT, "utf-8")
    (tmp_path / "pairs.jsonl").write_text(PRECIOUS[0], "utf-8")
    store.save(Label(Pair("雨が降った。", "試合は続いた。"), "しかし"))


@pytest.mark.parametrize("name", WRITERS)
def test_a_command_replaces_its_own_output_and_nothing_else(tsunagi, tmp_path, name):
    def write():
        return tsunagi(*WRITERS[name], name)

    def assert_refused():
        before = file.read_bytes()
        [line] = (refused := write()).stderr.splitlines()
        assert refused.returncode and f"{name} exists" in line
        assert file.read_bytes() == before

    file = tmp_path / name
    assert tsunagi("backup", file).returncode == 0
    assert_refused()
    for content in PRECIOUS:
        file.write_text(content, "utf-8")
        assert_refused()
    file.write_text("")  # as mktemp leaves it
    assert write().returncode == write().returncode == 0
    assert file.stat().st_size


def test_a_command_never_writes_over_what_it_reads(tsunagi, tmp_path):
    tsunagi("mine", "text.txt", "-o", "mined.jsonl")
    (tmp_path / "link.jsonl").hardlink_to("mined.jsonl")
    assert "is what this command reads" in tsunagi("mine", "link.jsonl", "-o", "mined.jsonl").stderr


def test_an_export_and_mined_pairs_do_not_replace_each_other(tsunagi):
    tsunagi("mine", "text.txt", "-o", "mined.jsonl")
    tsunagi("import", "mined.jsonl")
    tsunagi("export", "labels.jsonl", "--origin", "mined")
    assert tsunagi("mine", "text.txt", "-o", "labels.jsonl").returncode
    assert "isn't an export of labels" in tsunagi("export", "mined.jsonl").stderr


@pytest.mark.parametrize("name", ["connectives.csv", "tsunagi.db-journal", "projects/a/labels.csv"])
def test_no_output_takes_a_name_of_the_stores(tsunagi, settings, name):
    tsunagi("project", "add", "a")
    assert "store uses" in tsunagi("backup", settings.home / name).stderr
    assert not (settings.home / name).exists()
