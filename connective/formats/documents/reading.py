"""Text files as streams of paragraphs: plain text, Markdown, JSONL and Aozora Bunko."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from connective.errors import TsunagiError
from connective.formats.documents.aozora import aozora_paragraphs, is_aozora
from connective.formats.files import TextFile, format_of
from connective.formats.tables.rows import read_rows

# Stands where something was left out (a heading, code), so that no pair is made across it.
BREAK = ""
_MARKDOWN = (".md", ".markdown")
_JSON = (".jsonl", ".ndjson")
_FORMATS = (".txt", *_MARKDOWN, *_JSON)
_MARKDOWN_CHUNK_LINES = 2000
_BEYOND_COMMONMARK = re.compile(r"^:::.*|<r[tp]>[^<]*</r[tp]>")  # call-out fences, ruby

_SENTENCE_END = tuple("。．｡！？!?」』）)")
_WRAPPED_FROM = 20  # characters; a shorter line with no closing mark is a heading


class Document(NamedTuple):
    name: str
    source: str
    paragraphs: Iterable[str]


def read_documents(paths: Iterable[Path], skip: Collection[Path] = ()) -> Iterator[Document]:
    """`skip` holds resolved paths to pass over in folders: an earlier run's output."""
    for file, name in text_files(paths):
        if file.resolve() not in skip:
            yield from _read_file(file, name)


def text_files(paths: Iterable[Path]) -> Iterator[tuple[Path, str]]:
    """Each file, with its name within the folder that was given."""
    for path in paths:
        if not path.is_dir():
            if format_of(path) not in (*_FORMATS, ""):
                raise TsunagiError(
                    f"Can't read {path.name}: use {', '.join(_FORMATS)}, or a folder.",
                    f"{path.name} は読めません。{'、'.join(_FORMATS)} を使ってください。",
                )
            yield path, path.name
            continue
        files = [f for f in sorted(path.rglob("*")) if f.is_file() and format_of(f) in _FORMATS]
        if not files:
            raise TsunagiError(f"{path} holds no {', '.join(_FORMATS)} file.")
        for file in files:
            name = file.relative_to(path)
            if not any(part.startswith(".") for part in name.parts):
                yield file, name.as_posix()


def _read_file(path: Path, name: str) -> Iterator[Document]:
    source = path.name.partition(".")[0]
    if format_of(path) in _JSON:
        for line, row in read_rows(path, {"text": ("body", "content", "本文"), "id": ()}, ["text"]):
            if isinstance(row, TsunagiError):
                raise row.at(f"{name}:{line}")
            if not isinstance(row.get("text"), str):
                raise TsunagiError(f'{name}:{line}: There is no "text".')
            document = f"{name}:{line}" if row.get("id") is None else str(row["id"])
            paragraphs = filter(None, map(str.strip, row["text"].splitlines()))
            yield Document(document, str(row.get("source") or source), paragraphs)
    elif format_of(path) in _MARKDOWN:
        yield Document(name, source, _markdown_paragraphs(iter(TextFile(path))))
    else:
        lines = (line.rstrip() for line in TextFile(path))
        head = list(islice(lines, 60))
        if is_aozora(head):
            yield Document(name, source, aozora_paragraphs(chain(head, lines), head))
        else:
            yield Document(name, source, _plain_paragraphs(chain(head, lines)))


def _plain_paragraphs(lines: Iterable[str]) -> Iterator[str]:
    """A paragraph to a line, except that a line wrapped in mid-sentence goes on in the next."""
    held: list[str] = []
    for line in lines:
        if held and (not line or line[0].isspace()):
            yield "".join(held)
            held = []
        if line:
            held.append(line.strip())
            if line.endswith(_SENTENCE_END) or len(line) < _WRAPPED_FROM:
                yield "".join(held)
                held = []
    if held:
        yield "".join(held)


def _markdown_paragraphs(lines: Iterator[str]) -> Iterator[str]:
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark").enable("table")
    lines = (_BEYOND_COMMONMARK.sub("", line) for line in lines)
    held = _after_front_matter(lines)
    while True:
        more = list(islice(lines, max(_MARKDOWN_CHUNK_LINES, len(held))))
        held += more
        tokens = parser.parse("".join(held))
        # The last block may go on in lines that aren't read yet, so it waits for the next round.
        blocks = [(i, t.map[0]) for i, t in enumerate(tokens) if t.level == 0 and t.map]
        stop, resume = blocks[-1] if more and blocks else (len(tokens), len(held))
        for i, token in enumerate(tokens[:stop]):
            if token.type == "inline" and tokens[i - 1].type == "paragraph_open":
                parts = token.children or []
                text = "".join(p.content for p in parts if p.type in ("text", "code_inline"))
                yield text.replace("**", "")  # CommonMark sees no emphasis in は**「雨」**だ
            elif not token.type.startswith("paragraph"):
                yield BREAK
        held = held[resume:]
        if not more:
            return


def _after_front_matter(lines: Iterator[str]) -> list[str]:
    head = list(islice(lines, 100))
    rules = [number for number, line in enumerate(head) if line.rstrip() == "---"]
    return head[rules[1] + 1 :] if len(rules) > 1 and rules[0] == 0 else head
