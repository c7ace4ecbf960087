"""What --fix and --diff do to a file, beyond its words."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from connective.checker.linter import overwriting

MIXED = "例えば、犬だ。鳥もいる。たとえば、鳩だ。"
FIXED = MIXED.replace("たとえば", "例えば")
CASES = Path(__file__).parent / "fixes"


@pytest.fixture
def lint(tsunagi, tmp_path, monkeypatch):
    (tmp_path / "texts").mkdir()
    monkeypatch.chdir(tmp_path / "texts")
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    return lambda *arguments: tsunagi("check", "--no-model", *arguments)


@pytest.fixture
def file(lint):
    Path("a.md").write_text(MIXED, encoding="utf-8")
    return Path("a.md")


@pytest.mark.parametrize(
    ("name", "was", "becomes"),
    [
        ("jekyll-highlight-code.md", "", ""),
        ("declared-verbatim-environment.tex", "まずサーバを", "まずサーバーを"),
        ("asciidoc-xref-and-code.adoc", "", ""),
        ("review-ref-and-code.re", "", ""),
        ("ruby.html", "", ""),
        ("lookalike-words.md", "但し", "ただし"),
    ],
)
def test_only_known_prose_is_fixed(lint, name, was, becomes):
    shutil.copytree(CASES, ".", dirs_exist_ok=True)
    said = lint(name, "--fix").stderr
    source = (CASES / name).read_text(encoding="utf-8")
    assert Path(name).read_text(encoding="utf-8") == source.replace(was, becomes)
    assert ("Read as plain text" in said) == name.endswith((".adoc", ".re"))


def test_a_diff_says_so_too_when_a_format_cannot_be_fixed(lint, file):
    result = lint(file.rename("a.adoc"), "--diff")
    assert result.stdout == "" and "Read as plain text" in result.stderr


def test_a_hard_link_still_shares_the_text(lint, file):
    os.link(file, "twin.txt")
    lint(file, "--fix")
    assert Path("twin.txt").read_text(encoding="utf-8") == FIXED and file.samefile("twin.txt")


def test_the_owner_stays(lint, file):
    owner = (1234, 4321) if os.geteuid() == 0 else (os.geteuid(), max(os.getgroups(), default=-1))
    os.chown(file, *owner)
    os.utime(file, (0, 0))
    before = file.stat()
    lint(file, "--fix")
    after = file.stat()
    assert (after.st_uid, after.st_gid, after.st_mode) == (
        before.st_uid,
        before.st_gid,
        before.st_mode,
    )
    assert file.read_text(encoding="utf-8") == FIXED and after.st_mtime > 0


def test_a_full_disk_leaves_a_linked_file_as_it_was(lint, file, monkeypatch):
    os.link(file, "twin")
    errors = iter([None, OSError(28, "No space left on device"), None])

    def fsync(_descriptor):
        if error := next(errors):
            raise error

    monkeypatch.setattr(overwriting.os, "fsync", fsync)
    assert "No space" in lint(file, "--fix").stderr and file.read_text(encoding="utf-8") == MIXED


def test_what_a_killed_run_leaves_is_not_checked_and_goes_at_the_next_fix(lint, file, python):
    dying = "import os, app; os.fsync = lambda _: os._exit(9); app.main()"
    assert python("-c", dying, "check", "--no-model", "--fix").wait() == 9
    assert file.read_text(encoding="utf-8") == MIXED and len(list(Path().iterdir())) == 2
    assert len(lint().stdout.splitlines()) == 1
    lint("--fix")
    assert list(Path().iterdir()) == [file]


@pytest.mark.skipif(not shutil.which("patch"), reason="needs patch")
def test_patch_applies_a_diff_whatever_the_encoding(lint, python):
    text = f"# 題\r\n\r\n{MIXED}\r\n\r\n{MIXED}"
    files = {f"{e} 原稿.md": (text, e) for e in ("utf-8", "utf-8-sig", "cp932", "euc_jp")}
    files["\x1b[2J.md"] = f"\x1b[2J色が変わる。\n{MIXED}\n", "utf-8"
    for name, (text, encoding) in files.items():
        Path(name).write_bytes(text.encode(encoding))
    shown = python("-c", "import app; app.main()", "check", "--no-model", "--diff")
    diff = shown.stdout.buffer.read()
    assert shown.wait() == 1 and b"\x1b" not in diff
    subprocess.run(["patch", "-p0"], input=diff, check=True)
    for name, (text, encoding) in files.items():
        assert Path(name).read_bytes() == text.replace(MIXED, FIXED).encode(encoding)


@pytest.mark.parametrize(("encoding", "line"), [("utf-16", MIXED), ("utf-8", f"\x1b[2J{MIXED}")])
def test_a_diff_that_is_only_to_read_says_so(lint, file, encoding, line):
    file.write_bytes(line.encode(encoding))
    result = lint(file, "--diff")
    assert FIXED in result.stdout and "\x1b" not in result.stdout
    assert "only to read" in result.stderr
