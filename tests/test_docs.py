import re
import subprocess
import sys
from itertools import pairwise

from markdown_it import MarkdownIt

from tests.conftest import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("connective/models/*/*.md")]


def inline_tokens(page):
    tokens = MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))
    return [(before.type, token) for before, token in pairwise(tokens) if token.children]


def anchors(page):
    titles = (token.content for kind, token in inline_tokens(page) if kind == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_the_command_reference_is_what_the_commands_say(tmp_path):
    """If it fails, run the command that docs/development.md gives."""
    manual = (ROOT / "docs/development.md").read_text(encoding="utf-8")
    [command] = re.findall(
        r"^\.venv/bin/python (-m typer .*) --output docs/reference/commands.md$", manual, re.M
    )
    subprocess.run(
        [sys.executable, *command.split(), "--output", tmp_path / "a.md"], cwd=ROOT, check=True
    )
    assert (tmp_path / "a.md").read_bytes() == (ROOT / "docs/reference/commands.md").read_bytes()


def test_every_link_within_the_manual_leads_somewhere():
    broken = []
    for page in PAGES:
        for part in (part for _, token in inline_tokens(page) for part in token.children):
            if (link := part.attrs.get("href") or part.attrs.get("src")) and "://" not in link:
                path, _, anchor = link.partition("#")
                target = page.parent / path if path else page
                if not target.exists() or (anchor and anchor not in anchors(target)):
                    broken.append(f"{page.name}: {link}")
    assert broken == []


def test_the_tree_in_the_manual_names_every_package():
    manual = (ROOT / "docs/development.md").read_text(encoding="utf-8")
    tree, listed, path = re.search(r"```text\n(.*?)```", manual, re.S)[1], set(), []
    for indent, name in re.findall(r"^( *)(\w+)/ ", tree, re.M):
        path[len(indent) // 2 :] = [name]
        listed.add("/".join(path))
    tops = "connective", "db", "pretrain", "ui", "workbench"
    packages = {
        f.parent.relative_to(ROOT).as_posix()
        for top in tops
        for f in (ROOT / top).rglob("__init__.py")
    }
    assert packages <= listed
    assert all((ROOT / folder).is_dir() for folder in listed)


def test_the_contents_list_every_page():
    contents = (ROOT / "docs/README.md").read_text(encoding="utf-8")
    pages = [page.relative_to(ROOT / "docs").as_posix() for page in ROOT.glob("docs/**/*.md")]
    assert [page for page in pages if f"({page})" not in contents] == ["README.md"]
