import io
import json
import shutil
import subprocess
from pathlib import Path

import pytest

from connective.checker.fit import judgement

MISFIT = "皿は安い。例えば、鍵は高い。"
RUN = "電池で動く。また、軽い。また、丈夫だ。また、安い。"
MIXED = "例えば、犬だ。鳥もいる。たとえば、鳩だ。"


@pytest.fixture(autouse=True)
def write(tmp_path, monkeypatch):
    (folder := tmp_path / "project" / ".git").mkdir(parents=True)
    monkeypatch.chdir(folder.parent)
    monkeypatch.setenv("LC_ALL", "C.UTF-8")

    def write_file(name, text, encoding="utf-8"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text.encode(encoding))
        return Path(name)

    return write_file


@pytest.fixture
def lint(tsunagi):
    return lambda *arguments: tsunagi("check", "--no-model", *arguments)


def places(result):
    return [tuple(line.split(": ")[:2]) for line in result.stdout.splitlines()]


def test_it_gives_places_and_fails_on_findings(tsunagi, tiny, write):
    write("a.md", f"\ufeff# 題\r\n\r\n- {MISFIT}\n")
    result = tsunagi("check", "a.md", "--model", tiny)
    assert result.returncode == 1 and result.stdout.startswith("a.md:3:8: unlikely: 例えば")
    [row] = json.loads(tsunagi("check", "a.md", "--model", tiny, "--json").stdout)
    assert (row["file"], row["line"], row["column"], row["end_column"]) == ("a.md", 3, 8, 11)
    assert (row["kind"], row["written"], row["suggestions"][0]) == ("unlikely", "例えば", "しかし")
    write("a.md", "皿は安い。しかし、鍵は高い。")
    assert tsunagi("check", "a.md", "--model", tiny).returncode == 0


def test_a_bad_file_stops_no_other_and_an_empty_one_is_no_error(lint, write):
    write("bad.docx", "PK"), write("empty.md", ""), write("en.md", "This is English.")
    write("good.txt", RUN)
    result = lint("missing.md", ".")
    assert (result.returncode, places(result)) == (2, [("good.txt:1:20", "repeated")])
    assert result.stderr.count("Error: ") == 2 and "Files not checked: 4." in result.stderr
    result = lint("empty.md", "en.md")
    assert result.returncode == 0 and "Findings" not in result.stderr
    assert "en.md: Nothing was checked: it isn't Japanese." in result.stderr


def test_a_folder_is_walked_as_git_would(lint, write):
    left_out = "build/a.md docs/a.tmp.md docs/sub/x.md node_modules/a.md old/a.md a.py ~$a.txt"
    taken = ["a.md", "docs/keep.tmp.md", "docs/x.md", "docs/sub/y.txt"]
    for name in *left_out.split(), *taken:
        write(name, RUN)
    write(".gitignore", "\ufeffbuild/\r\n*.tmp.md\r\n!\r\n")
    write("docs/.gitignore", "!keep.tmp.md\n/sub/x.md")
    write("tsunagi.toml", 'exclude = ["old/"]')

    def files(*paths):
        return [Path(row["file"]).as_posix() for row in json.loads(lint(*paths, "--json").stdout)]

    assert files(".", "a.md") == taken
    assert files("docs") == taken[1:]
    assert files("build", "a.py") == ["build/a.md", "a.py"]
    assert files("old/a.md") == [] and "excludes it" in lint("old/a.md").stderr


def test_the_nearest_settings_hold(lint, write):
    write("a.md", RUN), write("sub/a.md", RUN + "弊社の製品だ。")
    write("tsunagi.toml", '[rules]\nrepeated = "info"')
    own = 'language = "ja"\n[rules]\nrepeated = "off"\nconsecutive = "off"\n'
    write("sub/tsunagi.toml", own + '[style]\nbanned = ["弊社"]', "cp932")
    assert (lint("a.md").returncode, len(places(lint("a.md")))) == (0, 1)
    result = lint("sub")
    assert result.returncode == 1 and "「弊社」は禁止" in result.stdout
    assert [kind for _, kind in places(lint("sub", "--select", "repeated"))] == ["repeated"]
    assert places(lint("sub", "--ignore", "house-style,spelling")) == []
    assert [kind for _, kind in places(lint("sub", "--config", "tsunagi.toml"))] == ["repeated"]
    write("tsunagi.toml", 'fail_on = "error"')
    assert lint("a.md").returncode == 0


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("[rules", "line 1|end of document"),
        ('[rules]\nrepeat = "off"', "no rule 'repeat'"),
        ('[rules]\nrepeated = "loud"', "rules.repeated"),
        ("excludes = []", "excludes"),
        ('[style.preferred]\n"又" = "また"\n"また" = "又"', "itself banned or replaced"),
    ],
)
def test_wrong_settings_get_one_line(lint, write, settings, cause):
    write("a.md", RUN), write("tsunagi.toml", settings)
    result = lint("a.md")
    [line] = result.stderr.splitlines()
    assert result.returncode == 2 and "tsunagi.toml" in line
    assert any(part in line for part in cause.split("|"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp932"])
def test_a_fix_changes_nothing_else(lint, write, encoding):
    text = f"# たとえば\r\n\r\n{MIXED}\n\r\n{RUN}"
    file = write("real/a.md", text, encoding)
    file.chmod(0o640)
    Path("link.md").symlink_to(file)
    result = lint("link.md", "--fix")
    assert (result.returncode, places(result)) == (1, [("link.md:5:20", "repeated")])
    assert file.read_bytes() == text.replace("たとえば、", "例えば、").encode(encoding)
    assert Path("link.md").is_symlink() and file.stat().st_mode & 0o777 == 0o640
    assert lint("link.md", "--diff").returncode == 0 and list(Path("real").iterdir()) == [file]


def test_standard_input(lint, monkeypatch):
    def piped(text, *arguments):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        return lint("-", *arguments)

    fenced = f"```\n{RUN}\n```\n"
    assert places(piped(RUN)) == [("-:1:20", "repeated")] and places(piped(fenced)) == []
    assert places(piped(fenced, "--stdin-filename", "a.txt"))[0] == ("a.txt:2:20", "repeated")
    result = piped(MIXED + RUN, "--fix")
    assert (
        result.stdout == (MIXED + RUN).replace("たとえば", "例えば") and "repeated" in result.stderr
    )
    assert piped("あ" * 200_001, "--fix").stdout == "あ" * 200_001  # refused, and not lost


def test_a_baseline_hides_old_findings_wherever_they_move(lint, write, monkeypatch):
    write("docs/a.md", RUN), write("docs/b.md", MIXED)
    assert lint(".", "--update-baseline").returncode == 0
    assert "また" not in Path("tsunagi-baseline.json").read_text(encoding="utf-8")
    write("docs/a.md", f"# 新しい章\n\n{RUN}\n\n# 次の章\n\n{RUN}")
    assert lint("docs/b.md", "--update-baseline", "--select", "repeated").returncode == 0
    monkeypatch.chdir("docs")
    result = lint(".", "--fix")
    assert places(result) == [("a.md:7:20", "repeated")] and "In the baseline: 2." in result.stderr
    assert Path("b.md").read_text(encoding="utf-8") == MIXED
    assert lint(".", "--baseline", "none.json").returncode == 2


def test_formats_for_ci(lint, write):
    write("a,b%.md", f"𠮷。{MIXED}"), write("空.md", "")
    warning, notice = lint(".", "--format", "github").stdout.splitlines()
    assert warning.startswith("::warning file=a%2Cb%25.md,line=1,endLine=1,col=15,endColumn=19,")
    assert notice.startswith("::notice file=空.md,")
    [run] = json.loads(lint(".", "--format", "sarif").stdout)["runs"]
    [result], [note] = run["results"], run["invocations"][0]["toolExecutionNotifications"]
    assert result["ruleId"] in [rule["id"] for rule in run["tool"]["driver"]["rules"]]
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "a%2Cb%25.md"},
        "region": {"startLine": 1, "startColumn": 15, "endLine": 1, "endColumn": 19},
    }
    assert "empty" in note["message"]["text"]


@pytest.mark.parametrize("path", ["a.md", "../docs/a.md", "{}/docs"])
def test_a_code_host_gets_paths_from_the_root(lint, write, monkeypatch, path):
    write("docs/a.md", MIXED)
    path = path.format(Path.cwd())
    monkeypatch.chdir("docs")
    assert lint(path, "--format", "github").stdout.startswith("::warning file=docs/a.md,")
    [run] = json.loads(lint(path, "--format", "sarif").stdout)["runs"]
    [result] = run["results"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"] == {"uri": "docs/a.md"}
    assert result["fixes"][0]["artifactChanges"][0]["artifactLocation"] == {"uri": "docs/a.md"}
    for rule in run["tool"]["driver"]["rules"]:
        assert rule["fullDescription"]["text"] and rule["id"] in rule["help"]["text"]


@pytest.mark.parametrize(
    ("name", "source"),
    [("a.tex", "序を述べる。\n\n\\input{b}\n"), ("a.rst", "序を述べる。\n\n.. include:: b.rst\n")],
)
def test_an_inclusion_is_said_not_to_be_followed(lint, write, name, source):
    assert "which is not followed, on line 3." in lint(write(name, source)).stderr


def test_text_follows_the_locale_and_json_does_not(lint, write, monkeypatch):
    write("a.md", RUN)
    monkeypatch.setenv("LC_ALL", "ja_JP.UTF-8")
    assert "候補" in lint("a.md").stdout and "Try" in lint("a.md", "--json").stdout
    assert "Try" in lint("a.md", "--language", "en").stdout


def test_only_new_joints_are_judged(tsunagi, tiny, write, settings, monkeypatch, tmp_path):
    judge, asked = judgement.judge_joints, []
    monkeypatch.setattr(
        judgement, "judge_joints", lambda p, pairs: asked.extend(pairs) or judge(p, pairs)
    )
    model = shutil.copytree(tiny, tmp_path / "model")

    def judged(*options):
        asked.clear()
        result = tsunagi("check", "a.md", "--model", model, *options)
        assert "unlikely" in result.stdout
        return len(asked)

    write("a.md", f"{MISFIT}本が壊れた。傘を買った。")
    assert [judged(), judged(), judged("--no-cache")] == [3, 0, 3]
    write("a.md", f"{MISFIT}本が壊れた。靴を買った。")
    [cache] = (settings.home / "check-cache").iterdir()
    cache.write_bytes(cache.read_bytes() + b'\n["cut sh\xff')
    assert [judged(), judged()] == [1, 0]
    kept = [json.loads(line) for line in cache.read_bytes().splitlines() if line.endswith(b"]")]
    assert len(kept) == 4 and not set("皿鍵傘靴") & set(str(kept))
    tsunagi("connectives", "add", "ついでに", "添加")
    assert [judged(), judged()] == [3, 0]
    (model / "config.json").write_text((model / "config.json").read_text() + "\n")
    assert judged() == 3


def test_a_cached_run_and_one_with_no_model_load_no_torch(tsunagi, tiny, write, python):
    write("a.md", MISFIT + RUN)
    first = tsunagi("check", "a.md", "--model", tiny)
    script = "import sys, app\ntry: app.main()\nfinally: print('torch' in sys.modules)"
    again, plain = (
        python("-c", script, "check", "a.md", *options, stderr=subprocess.DEVNULL).stdout.read()
        for options in (["--model", tiny], ["--no-model"])
    )
    assert again == first.stdout + "False\n"
    assert "repeated" in plain and plain.endswith("False\n")


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.md", "https://example.com/サーバ と <https://example.com/サーバ/%E9%9B%A8> の⟦⟧です。"),
        ("a.md", "[サーバ]と[サーバ][]と[サーバ][サーバ]と[⟦⟧](/サーバ)です。\n\n[サーバ]: /a"),
        ("a.md", "[[サーバ]]に⟦⟧のことを書きます。"),
        ("a.txt", "⟦⟧の設定はC:\\サーバ\\a と /etc/サーバ とサーバ.yamlにあります。端末/⟦⟧です。"),
        (
            "a.rst",
            "`サーバ`_ と サーバ_ と :ref:`サーバ` と `サーバ <a.html>`_ と⟦⟧です。"
            "\n\n.. _サーバ: a",
        ),
        ("a.tex", "\\gls{サーバ}と\\nameref{サーバの節}と\\emph{⟦⟧}だ。\\memo{サーバを見る。}"),
    ],
)
def test_a_fix_breaks_no_address_link_or_key(lint, write, name, source):
    write("tsunagi.toml", '[style.preferred]\n"サーバ" = "サーバー"')
    file = write(name, source.replace("⟦⟧", "サーバ"))
    assert f"Fixed: {source.count('⟦⟧')}." in lint("--fix", name).stderr
    assert file.read_text(encoding="utf-8") == source.replace("⟦⟧", "サーバー")


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ('[rule]\nmissing = "off"', "no setting 'rule'. There are: rules, style"),
        ("[rules]\nmissing = false", "rules.missing: Input should be 'off', 'info'"),
        ('[style.preferred]\nサーバ = "サーバー"', "needs quotation marks"),
    ],
)
def test_a_mistake_in_the_settings_is_told_with_its_remedy(lint, write, settings, said):
    write("tsunagi.toml", settings)
    result = lint(write("a.md", RUN))
    assert result.returncode == 2 and said in result.stderr


def test_a_gitignore_in_mixed_encodings_still_holds(lint, write):
    Path(".gitignore").write_bytes("# 雨\n".encode() + b"# \x83\x65\x81\n" + b"b.md\n")
    write("a.md", RUN), write("b.md", RUN)
    assert places(lint(".")) == [("a.md:1:20", "repeated")]


def test_a_fix_that_the_encoding_cannot_hold_names_the_character(lint, write):
    write("tsunagi.toml", '[style.preferred]\n"吉田" = "𠮷田"')
    file = write("a.txt", "吉田です。", "cp932")
    assert "can't hold 𠮷." in lint("--fix", file).stderr
    assert file.read_text(encoding="cp932") == "吉田です。"
