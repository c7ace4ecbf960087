"""Many files as streams of blocks, for mining and pretraining. A JSONL row is a document."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from connective.errors import TsunagiError
from connective.formats.documents.blocks import BREAK, Block, Part, Skipped
from connective.formats.documents.plain import unwrapped
from connective.formats.documents.registry import SUFFIXES, parse
from connective.formats.files import TextFile, format_of, read_bytes
from connective.formats.tables.rows import read_rows

_JSON = (".jsonl", ".ndjson")
TEXT_SUFFIXES = (*SUFFIXES, *_JSON)
# Files that can only be running text. A .txt or a .jsonl may as well be a table.
MARKUP_SUFFIXES = tuple(suffix for suffix, format in SUFFIXES.items() if format != "plain")


class Document(NamedTuple):
    name: str
    source: str
    blocks: Iterable[Block]  # to be read once

    @property
    def paragraphs(self) -> Iterator[str]:
        """The text of each paragraph and heading."""
        return filter(None, (block.text.strip().replace("\n", " ") for block in self.blocks))


def read_documents(paths: Iterable[Path], skip: Collection[Path] = ()) -> Iterator[Document]:
    """`skip` holds resolved paths to pass over in folders: an earlier run's output."""
    for file, name in text_files(paths):
        if file.resolve() not in skip:
            yield from _read_file(file, name)


def text_files(paths: Iterable[Path]) -> Iterator[tuple[Path, str]]:
    """Each file, with its name within the folder that was given."""
    for path in paths:
        if not path.is_dir():
            if format_of(path) not in (*TEXT_SUFFIXES, ""):
                raise TsunagiError(
                    f"Can't read {path.name}: use {', '.join(TEXT_SUFFIXES)}, or a folder.",
                    f"{path.name} は読めません。{'、'.join(TEXT_SUFFIXES)} を使ってください。",
                )
            yield path, path.name
            continue
        files = [
            f for f in sorted(path.rglob("*")) if f.is_file() and format_of(f) in TEXT_SUFFIXES
        ]
        if not files:
            raise TsunagiError(f"{path} holds no {', '.join(TEXT_SUFFIXES)} file.")
        for file in files:
            name = file.relative_to(path)
            # Word keeps a ~$ file beside each document that is open.
            if not any(part.startswith((".", "~$")) for part in name.parts):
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
            yield Document(document, str(row.get("source") or source), unwrapped(row["text"]))
    else:
        parts = (part for part in _parts(path) if isinstance(part, Block | Skipped))
        yield Document(name, source, (p if isinstance(p, Block) else BREAK for p in parts))


def _parts(path: Path) -> Iterable[Part]:
    format = SUFFIXES.get(format_of(path), "plain")
    if format != "word":
        return parse(format, TextFile(path))
    if not (content := read_bytes(path)):  # as Windows makes a new one
        return []
    from connective.formats.documents.word import opened_word

    with opened_word(content, path.name) as word:
        return word.parts
