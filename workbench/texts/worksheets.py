"""Making a worksheet from a teacher's text. Nothing is stored."""

from connective.errors import TsunagiError
from connective.formats.documents.manuscript import Manuscript
from connective.inference.encoders.turns import TURNS
from connective.inventories.notes import Level
from connective.worksheets.blanks import Blank, blanks_in
from connective.worksheets.questions import questions_from
from connective.worksheets.sheet import Sheet
from workbench.bench import Workbench
from workbench.rights import Role, action
from workbench.texts.drafts import Draft

MAX_BLANKS = 200  # on the page, where the teacher waits with no sign of progress


@action(Role.VISITOR)
def find_blanks(bench: Workbench, manuscript: Manuscript, level: Level | None) -> list[Blank]:
    """There is at least one. No model is needed yet."""
    if not bench.inventory.is_in_text:
        raise TsunagiError(
            "A worksheet is about connectives, and this project has labels of its own.",
            "問題にできるのは接続詞だけです。このプロジェクトは独自のラベルを使います。",
        )
    with TURNS.take():
        blanks = blanks_in(manuscript, level)
    if not blanks:
        en, ja = (f" of {level} or below", f"{level} 以下の") if level else ("", "")
        raise TsunagiError(
            f"The text has no connective or link{en} that could be made a question.",
            f"この文章には、問題にできる{ja}つなぎの言葉がありません。",
        )
    return blanks


@action(Role.VISITOR)
def draft_worksheet(bench: Workbench, draft: Draft, level: Level | None, furigana: bool) -> Sheet:
    blanks = find_blanks(bench, draft.read()[0], level)
    if len(blanks) > MAX_BLANKS:
        raise TsunagiError(
            f"The text has {len(blanks):,} possible blanks, and the page's limit is {MAX_BLANKS}. "
            "Use a part of it, or tsunagi quiz.",
            f"空欄の候補が{len(blanks):,}か所あります。ページでの上限は{MAX_BLANKS}か所です。"
            "文章の一部を使うか、tsunagi quiz を使ってください。",
        )
    predictions = bench.project.model.predictor().ask(blank.pair for blank in blanks)
    return Sheet.of(questions_from(blanks, predictions), draft.name, level, furigana)
