"""A worksheet as one HTML file, which prints well and marks itself with no server."""

from connective.worksheets import sheet as wording
from connective.worksheets.sheet import Sheet
from ui.page.rendering import STATIC, render


def as_html(sheet: Sheet) -> str:
    style, script = ((STATIC / f"worksheet.{kind}").read_text("utf-8") for kind in ("css", "js"))
    return render("worksheet", "ja", sheet=sheet, wording=wording, style=style, script=script)
