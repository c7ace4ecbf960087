"""A worksheet as a Word file, for a teacher to edit."""

import io
import re
from collections.abc import Iterable, Iterator
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

from connective.japanese.readings import Ruby
from connective.worksheets.sheet import ANSWER, GAP, INSTRUCTION, KEY_CAVEAT, KEY_TITLE, Sheet

_SCHEMAS = "http://schemas.openxmlformats.org"
_W = f'xmlns:w="{_SCHEMAS}/wordprocessingml/2006/main"'
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# Word drops a comment when it saves, so a sheet that was edited there is never written over.
_MARK = "<!--Tsunagi worksheet-->"
_A4 = (
    '<w:sectPr><w:pgSz w:w="11906" w:h="16838"/><w:pgMar w:top="1134" w:right="1134" '
    'w:bottom="1134" w:left="1134" w:header="567" w:footer="567" w:gutter="0"/></w:sectPr>'
)
# Each style's paragraph properties, and the size of its letters in half points.
_STYLES = {
    "Normal": ('<w:spacing w:after="60"/>', 22),
    "Title": ('<w:keepNext/><w:spacing w:after="200"/>', 32),
    "KeyTitle": ('<w:keepNext/><w:pageBreakBefore/><w:spacing w:after="200"/>', 32),
    "Question": (
        '<w:keepNext/><w:keepLines/><w:spacing w:before="240"/>'
        '<w:ind w:left="480" w:hanging="480"/>',
        22,
    ),
    "Options": ('<w:keepLines/><w:ind w:left="480"/>', 22),
    "Reason": ('<w:ind w:left="480"/>', 18),
}


def as_word(sheet: Sheet) -> bytes:
    document = f"{_MARK}<w:document {_W}><w:body>{''.join(_body(sheet))}{_A4}</w:body></w:document>"
    parts = {
        "[Content_Types].xml": _content_types(),
        "_rels/.rels": _relationship("officeDocument", "word/document.xml"),
        "word/_rels/document.xml.rels": _relationship("styles", "styles.xml"),
        "word/document.xml": document,
        "word/styles.xml": _styles(),
    }
    content = io.BytesIO()
    with ZipFile(content, "w", ZIP_DEFLATED) as archive:
        for name, xml in parts.items():
            archive.writestr(name, f'<?xml version="1.0" encoding="UTF-8"?>{xml}')
    return content.getvalue()


def _body(sheet: Sheet) -> Iterator[str]:
    yield _paragraph("Title", sheet.title)
    yield _paragraph("Normal", "名前 Name ＿＿＿＿＿＿＿＿＿＿＿＿")
    yield _paragraph("Normal", f"{INSTRUCTION.ja} {INSTRUCTION.en}")
    for number, item in enumerate(sheet.items, 1):
        yield _paragraph("Question", f"問{number}　", *item.before, GAP, *item.after)
        options = ([Ruby(f"{n} "), *each, Ruby("　　")] for n, each in enumerate(item.options, 1))
        yield _paragraph("Options", *(piece for option in options for piece in option))
    yield _paragraph("KeyTitle", f"{KEY_TITLE.ja} {KEY_TITLE.en}")
    yield _paragraph("Normal", f"{KEY_CAVEAT.ja} {KEY_CAVEAT.en}")
    for number, item in enumerate(sheet.items, 1):
        answer = item.options[item.key - 1]
        yield _paragraph("Question", f"問{number}　{ANSWER}{item.key} ", *answer)
        for reason in item.reasons:
            mark = "○" if reason.option == item.key else "×"
            yield _paragraph("Reason", f"{mark} {reason.option} ", *reason.ja, f" {reason.en}")


def _paragraph(style: str, *pieces: str | Ruby) -> str:
    rubies: Iterable[Ruby] = (Ruby(p) if isinstance(p, str) else p for p in pieces)
    runs = (_ruby(ruby, _STYLES[style][1]) if ruby.reading else _run(ruby.text) for ruby in rubies)
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr>{"".join(runs)}</w:p>'


def _run(text: str, properties: str = "") -> str:
    text = escape(_NOT_XML.sub("", text))
    return f'<w:r>{properties}<w:t xml:space="preserve">{text}</w:t></w:r>'


def _ruby(ruby: Ruby, size: int) -> str:
    reading = _run(ruby.reading, f'<w:rPr><w:sz w:val="{size // 2}"/></w:rPr>')
    return (
        '<w:r><w:ruby><w:rubyPr><w:rubyAlign w:val="distributeSpace"/>'
        f'<w:hps w:val="{size // 2}"/><w:hpsRaise w:val="{size - 2}"/>'
        f'<w:hpsBaseText w:val="{size}"/><w:lid w:val="ja-JP"/></w:rubyPr>'
        f"<w:rt>{reading}</w:rt><w:rubyBase>{_run(ruby.text)}</w:rubyBase></w:ruby></w:r>"
    )


def _styles() -> str:
    defaults = (
        '<w:docDefaults><w:rPrDefault><w:rPr><w:rFonts w:ascii="Yu Gothic" w:hAnsi="Yu Gothic" '
        'w:eastAsia="Yu Gothic"/><w:lang w:eastAsia="ja-JP"/></w:rPr></w:rPrDefault>'
        "</w:docDefaults>"
    )
    styles = (
        f'<w:style w:type="paragraph" w:default="{int(name == "Normal")}" w:styleId="{name}">'
        f'<w:name w:val="{name}"/><w:qFormat/><w:pPr>{layout}</w:pPr>'
        f'<w:rPr><w:sz w:val="{size}"/></w:rPr></w:style>'
        for name, (layout, size) in _STYLES.items()
    )
    return f"<w:styles {_W}>{defaults}{''.join(styles)}</w:styles>"


def _content_types() -> str:
    word = "application/vnd.openxmlformats-officedocument.wordprocessingml"
    return (
        f'<Types xmlns="{_SCHEMAS}/package/2006/content-types"><Default Extension="rels" '
        'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Override PartName="/word/document.xml" ContentType="{word}.document.main+xml"/>'
        f'<Override PartName="/word/styles.xml" ContentType="{word}.styles+xml"/></Types>'
    )


def _relationship(kind: str, target: str) -> str:
    return (
        f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships"><Relationship Id="rId1" '
        f'Type="{_SCHEMAS}/officeDocument/2006/relationships/{kind}" Target="{target}"/>'
        "</Relationships>"
    )
