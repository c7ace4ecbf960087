"""Workbooks and Word documents with XML that no library would write."""

import io
import zipfile
from functools import cache

import docx
from openpyxl import Workbook

SHEET = "xl/worksheets/sheet1.xml"
BODY = "word/document.xml"


def unpacked(book):
    book.save(saved := io.BytesIO())
    with zipfile.ZipFile(saved) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def packed(parts):
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return saved.getvalue()


def workbook_parts(*rows):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    return unpacked(book)


def with_rows(xml):
    """A workbook whose header is followed by these <row> elements."""
    parts = workbook_parts(["first", "second"])
    return parts | {SHEET: parts[SHEET].replace(b"</sheetData>", f"{xml}</sheetData>".encode())}


def with_strings(parts, xml):
    """Excel keeps text in a table of <si> elements, which cells refer to by position."""
    link = b'<Relationship Id="s" Type="x/sharedStrings" Target="strings.xml"/></Relationships>'
    links = parts[name := "xl/_rels/workbook.xml.rels"].replace(b"</Relationships>", link)
    return parts | {name: links, "xl/strings.xml": f"<sst>{xml}</sst>".encode()}


@cache
def word_parts(text):
    """With one style in place of the template's 800 KB of them."""
    document = docx.Document()
    document.add_paragraph(text)
    parts = unpacked(document)
    opening = parts["word/styles.xml"].partition(b"<w:docDefaults")[0]
    style = b'<w:style w:type="paragraph" w:styleId="H"><w:name w:val="heading 1"/></w:style>'
    styles = opening + style + b"</w:styles>"
    return parts | {"word/styles.xml": styles, "word/stylesWithEffects.xml": styles}


def with_paragraphs(xml, text="雨だ。"):
    """A Word document with these elements before its one paragraph."""
    parts = word_parts(text)
    return parts | {BODY: parts[BODY].replace(b"<w:body>", f"<w:body>{xml}".encode())}
