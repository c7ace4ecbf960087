"""The objects of a JSONL file or of a JSON array."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, count, islice
from pathlib import Path
from typing import Any

from connective.errors import TsunagiError
from connective.formats.files import TextFile

MAX_ARRAY_CHARACTERS = 20_000_000
MAX_DEPTH = 100  # well within what Python can store and write again

# pandas writes a missing value as NaN, which isn't JSON and would spoil an export.
_decoder = json.JSONDecoder(parse_constant=lambda _: None)
_SPACE = re.compile(r"\s*")
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*+"?|[\[\]{}]', re.DOTALL)


def read_json(path: Path) -> Iterator[tuple[int, dict[str, Any] | TsunagiError]]:
    """Each object with its line, or with its place in the array."""
    lines = ((number, line) for number, line in enumerate(TextFile(path), 1) if line.strip())
    head = list(islice(lines, 1))
    numbered: Iterable[tuple[int, Any]]
    if head and head[0][1].lstrip().startswith("["):
        numbered = _items("".join(_within_array_limit(chain(head, lines), path)), path)
    else:
        numbered = ((number, parse_json(line)) for number, line in chain(head, lines))
    for number, item in numbered:
        if not isinstance(item, dict | TsunagiError):
            item = TsunagiError("This isn't a JSON object.", "JSON オブジェクトではありません。")
        yield number, item


def parse_json(text: str) -> Any:
    """The value, or the error that says why there is none."""
    if text.count("[") + text.count("{") > MAX_DEPTH and any(
        depth > MAX_DEPTH for depth, _ in _depths(text, 0)
    ):
        return TsunagiError(
            f"The row is nested past the limit of {MAX_DEPTH} levels.",
            f"行の入れ子が上限の{MAX_DEPTH}段を超えています。",
        )
    try:
        return _decoder.decode(text)
    except ValueError as error:
        return _invalid(error)


def _invalid(error: ValueError) -> TsunagiError:
    return TsunagiError(f"This isn't valid JSON ({error}).", f"JSON が不正です（{error}）。")


def _depths(text: str, start: int) -> Iterator[tuple[int, int]]:
    """The depth and the offset after each bracket."""
    depth = 0
    for token in _STRING_OR_BRACKET.finditer(text, start):
        if token[0][0] != '"':
            depth += 1 if token[0] in "[{" else -1
            yield depth, token.end()


def _items(text: str, path: Path) -> Iterator[tuple[int, Any]]:
    """Parsed one by one, so that a spoilt item is one bad row."""
    at = _past_space(text, text.index("[") + 1)
    try:
        for number in count(1):
            if text.startswith("]", at):
                break
            end = _end_of_item(text, at)
            yield number, parse_json(text[at:end])
            at = _past_space(text, end)
            if text.startswith(",", at):
                at = _past_space(text, at + 1)
            elif not text.startswith("]", at):
                raise json.JSONDecodeError("Expecting ',' or ']'", text, at)
        if text[at + 1 :].strip():
            raise json.JSONDecodeError("Extra data", text, at + 1)
    except ValueError as error:
        raise _invalid(error).at(path.name) from error


def _end_of_item(text: str, start: int) -> int:
    if not text.startswith(("{", "["), start):
        return _decoder.raw_decode(text, start)[1]
    return next((end for depth, end in _depths(text, start) if not depth), len(text))


def _past_space(text: str, start: int) -> int:
    space = _SPACE.match(text, start)
    assert space is not None
    return space.end()


def _within_array_limit(lines: Iterable[tuple[int, str]], path: Path) -> Iterator[str]:
    characters = 0
    for _, line in lines:
        if (characters := characters + len(line)) > MAX_ARRAY_CHARACTERS:
            raise TsunagiError(
                f"{path.name} is an array past the limit of 20 million characters. Use JSONL.",
                f"{path.name} の配列が上限の2,000万文字を超えています。JSONL にしてください。",
            )
        yield line
