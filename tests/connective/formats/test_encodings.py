"""A file reads the same in whichever Japanese encoding it was saved."""

import pytest

from connective.errors import TsunagiError
from connective.formats.files import TextFile

TEXTS = [
    "雨だ。",
    "雨が降った。しかし、試合は続いた。\n",
    "first,second\r\n窓を開けた。,虫が入ってきた。\r\n",
    "\\documentclass{jarticle}\n\\begin{document}\n" + "値は増えた。だから、表を直した。\n" * 200,
]


def read(tmp_path, content):
    (file := tmp_path / "text.txt").write_bytes(content)
    return "".join(TextFile(file))


@pytest.mark.parametrize("text", TEXTS, ids=len)
@pytest.mark.parametrize(
    ("encoding", "opening"),
    [
        *((name, "") for name in ("utf-8", "utf-16", "cp932", "euc_jp", "iso2022_jp")),
        *((name, "①") for name in ("utf-8", "cp932", "euc_jis_2004", "iso2022_jp_2004")),
        ("iso2022_jp_ext", "ﾒﾓ"),
    ],
)
def test_text_reads_as_it_was_written(tmp_path, text, encoding, opening):
    assert read(tmp_path, (opening + text).encode(encoding)) == opening + text


@pytest.mark.parametrize(
    ("before", "after"),
    [(b"\x1b$B-!\x1b(B", b""), [b"\\usepackage{amsmath} % some comment here\n" * 400] * 2],
    ids=["with the circled digit of Windows", "among much ASCII"],
)
def test_iso_2022_jp_never_passes_as_a_text_with_no_japanese(tmp_path, before, after):
    with pytest.raises(TsunagiError, match="is in ISO-2022-JP"):
        read(tmp_path, before + TEXTS[1].encode("iso2022_jp") + after)


@pytest.mark.parametrize("text", ["", "a", '{"a": "\\n~"}\n', "\x1b[31mred\x1b(B\x1b[m\n"])
def test_ascii_stays_ascii(tmp_path, text):
    assert read(tmp_path, text.encode()) == text


@pytest.mark.parametrize(
    ("declared", "actual"), [("euc-jp", "euc_jis_2004"), ("iso-2022-jp", "utf-8")]
)
def test_a_page_reads_in_an_encoding_that_it_does_not_quite_declare(tmp_path, declared, actual):
    page = f'<meta charset="{declared}"><p>手順①を終えた。そして、②に進んだ。</p>'
    assert read(tmp_path, page.encode(actual)) == page
