"""A text file's bytes with edits made, and every other byte as it was."""

from collections.abc import Iterable
from contextlib import suppress

from connective.errors import TsunagiError
from connective.formats.documents.blocks import Edit, lines_of

# A file may be read in a wider encoding than it needs, which its other readers may not know.
_NARROWER = {
    "euc_jis_2004": "euc_jp",
    "iso2022_jp_ext": "iso2022_jp",
    "iso2022_jp_2004": "iso2022_jp",
}


def rewritten(content: bytes, encoding: str, edits: Iterable[Edit], name: str) -> bytes:
    """Refused unless the result reads back as the edited text. Edits may not overlap."""
    text, edits = content.decode(encoding), sorted(edits)
    if (narrower := _NARROWER.get(encoding)) and content.decode(narrower, "replace") == text:
        encoding = narrower
    try:
        # An encoding may take one character for its twin, as CP932 takes 〜 for ～.
        edits = [edit._replace(text=edit.text.encode(encoding).decode(encoding)) for edit in edits]
    except UnicodeEncodeError as error:
        lacking = error.object[error.start]
        raise TsunagiError(
            f"{name} is in {encoding}, which can't hold {lacking}.",
            f"{name} の文字コード {encoding} では「{lacking}」を書けません。",
        ) from error
    pieces, at = [], 0
    for edit in edits:
        pieces += [text[at : edit.start], edit.text]
        at = edit.end
    wanted = "".join([*pieces, text[at:]])
    if not encoding.startswith("iso2022"):  # there, a byte's meaning depends on earlier escapes
        with suppress(UnicodeError):
            if (result := _spliced(content, text, edits, encoding)).decode(encoding) == wanted:
                return result
    with suppress(UnicodeError):
        if (result := _by_line(content, text, wanted, encoding)).decode(encoding) == wanted:
            return result
    raise TsunagiError(
        f"{name} can't be written back in {encoding} with the rest unchanged. Save it as UTF-8.",
        f"{name} は、ほかの部分を変えずに {encoding} で書き戻せません。UTF-8 で保存してください。",
    )


def _spliced(content: bytes, text: str, edits: list[Edit], encoding: str) -> bytes:
    """Encoded anew, a character with two codes (髙 in CP932) might come back as the other."""
    kept, at, byte = [], 0, 0
    for edit in edits:
        start = byte + len(text[at : edit.start].encode(encoding))
        kept += [content[byte:start], edit.text.encode(encoding)]
        at, byte = edit.end, start + len(text[edit.start : edit.end].encode(encoding))
    return b"".join([*kept, content[byte:]])


def _by_line(content: bytes, text: str, wanted: str, encoding: str) -> bytes:
    """Each line that changed is encoded anew."""
    as_stored = dict(zip(lines_of(text), content.splitlines(keepends=True), strict=False))
    return b"".join(as_stored.get(line) or line.encode(encoding) for line in lines_of(wanted))
