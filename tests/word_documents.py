"""Word documents from pieces of XML, and a second reader of them that shares no code with ours."""

import io
import zipfile
from typing import NamedTuple

from lxml import etree

from connective.formats.documents.manuscript import Manuscript
from tests.office_files import BODY, packed, word_parts

W = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
LINKS = "word/_rels/document.xml.rels"
RAISED = '<w:vertAlign w:val="superscript"/>'


def run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def paragraph(*runs, properties=""):
    inner = "".join(each if each.startswith("<") else run(each) for each in runs)
    return f"<w:p><w:pPr>{properties}</w:pPr>{inner}</w:p>"


def field(code, result=""):
    begin, separate, end = (
        f'<w:r><w:fldChar w:fldCharType="{step}"/></w:r>' for step in ("begin", "separate", "end")
    )
    codes = "".join(f"<w:r><w:instrText>{c}</w:instrText></w:r>" for c in (code[:9], code[9:]))
    return begin + codes + (separate + run(result) if result else "") + end


def rubies(base):
    code = rf"EQ \* jc2 \* hps10 \o\ad(\s\up 9(よみ),{base})"
    return [
        f"<w:r><w:ruby><w:rt>{run('よみ')}</w:rt><w:rubyBase>{run(base)}</w:rubyBase></w:ruby></w:r>",
        field(code),
        f'<w:fldSimple w:instr="{code}"/>',
    ]


def opened(parts):
    return Manuscript.from_bytes(packed(parts), "a.docx")


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


BOLD = "<w:b/>"
NOTE = '<w:r><w:footnoteReference w:id="1"/></w:r>'
NOTES = "word/footnotes.xml"
DATA = "customXml/item1.xml"
STYLES = {"Q": "Quote", "B": "Block Text", "V": "Verbatim Char", "S": "Source Code"}


def style(key):
    return f'<w:{"r" if key == "V" else "p"}Style w:val="{key}"/>'


def inserted(xml, number=1):
    return f'<w:ins w:id="{number}" w:author="佐藤">{xml}</w:ins>'


def table(*cells):
    inner = "".join(f"<w:tc>{cell}</w:tc>" for cell in cells)
    return f"<w:tbl><w:tblPr/><w:tblGrid/><w:tr>{inner}</w:tr></w:tbl>"


def text_box(xml):
    box = f"<w:txbxContent>{xml}</w:txbxContent>"
    return (
        f'<w:r><mc:AlternateContent><mc:Choice Requires="wps"><w:drawing>{box}</w:drawing>'
        f"</mc:Choice><mc:Fallback><w:pict>{box}</w:pict></mc:Fallback></mc:AlternateContent></w:r>"
    )


def control(xml, properties=None):
    bound = (
        """<w:dataBinding w:prefixMappings="xmlns:d='urn:d'" w:xpath="/d:a[1]/d:b[1]"/><w:text/>"""
    )
    properties = bound if properties is None else properties
    return f"<w:sdt><w:sdtPr>{properties}</w:sdtPr><w:sdtContent>{xml}</w:sdtContent></w:sdt>"


def formula(text):
    return f"<m:oMath><m:r><m:t>{text}</m:t></m:r></m:oMath>"


def document(*blocks, note=None, data="", is_tracked=False):
    """A file's bytes. `note` is its footnote's XML, and `data` what a control is bound to."""
    parts = dict(word_parts(""))
    opening = parts[BODY].decode().partition("<w:body>")[0]
    parts[BODY] = f"{opening}<w:body>{''.join(blocks)}<w:sectPr/></w:body></w:document>".encode()
    parts[DATA] = f'<a xmlns="urn:d"><b>{data}</b></a>'.encode()
    styles = "".join(
        f'<w:style w:styleId="{key}"><w:name w:val="{name}"/></w:style>'
        for key, name in STYLES.items()
    )
    additions = {"word/styles.xml": ("</w:styles>", styles)}
    if is_tracked:
        additions["word/settings.xml"] = "<w:defaultTabStop", "<w:trackRevisions/>"
    if note:
        notes = f'<w:footnotes xmlns:w="{W}"><w:footnote w:id="1">{note}</w:footnote></w:footnotes>'
        parts[NOTES] = notes.encode()
        link = '<Relationship Id="n" Type="a/footnotes" Target="footnotes.xml"/>'
        additions[LINKS] = "</Relationships>", link
    for name, (before, xml) in additions.items():
        parts[name] = parts[name].replace(before.encode(), (xml + before).encode())
    return packed(parts)


class Token(NamedTuple):
    text: str  # a character, ¶, or <the name of anything else>
    formatting: str = ""
    within: tuple = ()  # links, controls and other people's changes


def tokens(content, ours="accepted", branch="Choice"):
    """All that is in the body and the notes, with Tsunagi's changes accepted or rejected."""
    dropped = "del" if ours == "accepted" else "ins"

    def is_ours(element):
        return element.get(f"{{{W}}}author") == "Tsunagi"

    def described(properties):
        inner = [] if properties is None else properties.iterdescendants()
        said = (
            (etree.QName(e).localname, e.get(f"{{{W}}}val", "")) for e in inner if not is_ours(e)
        )
        return " ".join(name + value for name, value in said if name != "rPr")

    def walk(element, formatting, within):
        name = etree.QName(element).localname
        if name in ("pPr", "rPr", "sdtPr", *{"Choice", "Fallback"} - {branch}):
            return
        if is_ours(element) and name == dropped:
            return
        if name == "r":
            formatting = described(element.find(f"{{{W}}}rPr"))
        elif name in ("hyperlink", "sdt", "ins", "del", "rt", "oMath") and not is_ours(element):
            within = (*within, name)
        elif name in ("t", "delText"):
            yield from (Token(character, formatting, within) for character in element.text)
        elif name in ("instrText", "delInstrText"):
            yield from (Token(f"<{character}>") for character in element.text or "")
        elif name == "fldSimple":
            code = element.get(f"{{{W}}}instr")
            yield from (Token(f"<{each}>") for each in ("begin", *code, "separate"))
        elif name != "p" and not is_ours(element):
            yield Token(f"<{element.get(f'{{{W}}}fldCharType', name)}>")
        for each in element:
            yield from walk(each, formatting, within)
        if name == "p" and not any(
            map(is_ours, element.iterfind(f"{{*}}pPr/{{*}}rPr/{{*}}{dropped}"))
        ):
            yield Token("¶", described(element.find("{*}pPr")))
        elif name in ("tc", "txbxContent", "footnote", "fldSimple"):
            yield Token("<end>" if name == "fldSimple" else f"</{name}>")

    parts = unzipped(content)
    roots = [etree.fromstring(parts[name]) for name in (BODY, NOTES) if name in parts]
    return [token for root in roots for token in walk(root, "", ())]


def shown(content, ours="accepted", branch="Choice"):
    """The text, with bold in *stars*, a superscript in ^carets^, and | after a cell."""
    marks = {"<footnoteReference>": "†", "</tc>": "|", "<br>": "↵", "<tab>": "→"}
    marks |= {"<begin>": "{", "<end>": "}"}
    text = ""
    for token in tokens(content, ours, branch):
        around = {"b": "*", "vertAlignsuperscript": "^"}.get(token.formatting, "")
        is_text = len(token.text) == 1
        text += around + token.text + around if is_text else marks.get(token.text, "")
    return text.replace("**", "").replace("^^", "")
