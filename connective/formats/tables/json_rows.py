"""The objects of a JSONL file, of a JSON array, or of a file of indented objects."""

import json
import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from connective.errors import TsunagiError
from connective.formats.files import MAX_LINE_CHARACTERS, TextFile, past_limit

MAX_DEPTH = 100  # well within what Python can store and write again

# pandas writes a missing value as NaN, which isn't JSON and would spoil an export.
_decoder = json.JSONDecoder(parse_constant=lambda _: None)
_SPACE = re.compile(r"\s*")
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*+"?|[\[\]{}]', re.DOTALL)
# An array, or an object whose keys go on in the next line.
_NOT_JSON_LINES = re.compile(r'\[|\{(?:[^\r\n]*[^\s}])?\s*[\r\n]\s*"')
_OPENING = 4096  # characters, which are enough to tell


def read_json(path: Path) -> Iterator[tuple[int, dict[str, Any] | TsunagiError]]:
    """Each object with its line in JSONL, or else with its place among the others."""
    file = TextFile(path)
    if _NOT_JSON_LINES.match(file.read(_OPENING).lstrip()):
        numbered = _items(file.read(), path)
    else:
        numbered = ((n, parse_json(line)) for n, line in enumerate(file, 1) if line.strip())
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
    for token in _STRING_OR_BRACKET.finditer(text, start, start + MAX_LINE_CHARACTERS):
        if token[0][0] != '"':
            depth += 1 if token[0] in "[{" else -1
            yield depth, token.end()


def _items(text: str, path: Path) -> Iterator[tuple[int, Any]]:
    """Parsed one by one, so that a spoilt item is one bad row, and memory holds one at a time."""
    at = _past_space(text, 0)
    is_array = text.startswith("[", at)
    at = _past_space(text, at + is_array)
    try:
        for number in count(1):
            if text.startswith("]", at) if is_array else at == len(text):
                break
            end = _end_of_item(text, at)
            if end - at > MAX_LINE_CHARACTERS:
                most = f"{MAX_LINE_CHARACTERS:,}"
                raise past_limit(path.name, f"{most} characters in an item", f"1項目{most}文字")
            yield number, parse_json(text[at:end])
            at = _past_space(text, end)
            if text.startswith(",", at):
                at = _past_space(text, at + 1)
            elif is_array and not text.startswith("]", at):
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
