"""A text that is being edited on the page.

The browser holds all of it, even the model's verdicts, and sends what each step needs. So the
server stores nothing, and any step can be sent again after a restart.
"""

import time
from typing import Annotated, Any

from pydantic import BaseModel, Field

from connective.checker.checking import Check
from connective.checker.configuration import Configuration
from connective.checker.editing import Gap, as_typed, outline_of, rewritten, with_outline
from connective.checker.findings import Report
from connective.checker.judging.verdicts import Verdict, VerdictCache
from connective.formats.documents.manuscript import MAX_CHARACTERS, Manuscript
from workbench.bench import Workbench
from workbench.rights import Role, action
from workbench.texts.checking import served_judge

_SECONDS = 0.3  # of judging in one step, at the least


class Draft(BaseModel):
    text: str
    name: str = ""
    outline: Annotated[list[Gap], Field(max_length=MAX_CHARACTERS)] | None = None  # a Word file's
    settings: Configuration = Configuration()
    verdicts: dict[str, Verdict] = {}
    near: int = 0  # where the writer is
    is_edit: bool = False  # the answer is awaited, so only the nearest joints are judged


@action(Role.VISITOR)
def open_draft(_bench: Workbench, content: bytes, name: str) -> dict[str, Any]:
    """Its text as a browser's text box holds it: with no byte-order mark, and plain line ends."""
    manuscript = Manuscript.from_bytes(content, name)
    outline = outline_of(manuscript) if manuscript.format == "word" else None
    return {"text": as_typed(manuscript.text), "outline": outline}


@action(Role.VISITOR)
def check_draft(bench: Workbench, draft: Draft) -> tuple[Report, dict[str, Verdict]]:
    """One step of a check, and the verdicts so far. It isn't whole while `pending` is above 0."""
    started = time.monotonic()
    if draft.outline is None:
        manuscript = Manuscript.from_text(draft.text, draft.name)
    else:
        manuscript = with_outline(draft.text, draft.name, draft.outline)
    check = Check(manuscript, draft.settings, bench.inventory)
    reading = time.monotonic() - started
    if not check.asked:
        return check.report(), {}
    judge = served_judge(bench, verdicts := VerdictCache(known=draft.verdicts))
    # Each step reads the text again, which must stay a small part of the work.
    check.consult_for(judge, 0 if draft.is_edit else max(_SECONDS, 3 * reading), draft.near)
    keys = map(judge.key_of, check.asked.values())
    return check.report(judge), {key: verdicts.known[key] for key in keys if key in verdicts.known}


@action(Role.VISITOR)
def export_draft(_bench: Workbench, content: bytes, name: str, text: str) -> bytes:
    """The file that was opened, changed to read as `text`."""
    return rewritten(Manuscript.from_bytes(content, name), text)
