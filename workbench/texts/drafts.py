"""A text that is being edited on the page.

The browser holds all of it, even the model's verdicts, and sends what each step needs. So the
server stores nothing, and any step can be sent again after a restart.
"""

import time
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, Field

from connective.checker.checking import Check
from connective.checker.configuration import Configuration
from connective.checker.editing import WordDraft, as_typed, rewritten
from connective.checker.findings import Report
from connective.checker.judging.verdicts import Verdict, VerdictCache
from connective.errors import Message
from connective.formats.documents.blocks import Edit
from connective.formats.documents.manuscript import MAX_CHARACTERS, Manuscript
from connective.formats.documents.word.outline import Span
from connective.inference.encoders.turns import going_first
from workbench.bench import Workbench
from workbench.rights import Role, action
from workbench.texts.checking import answering_judge

_SECONDS = 0.3  # of judging in one step, at the least


class Draft(BaseModel):
    text: str
    name: str = ""
    # These two are a Word file's, as `WordDraft` takes them.
    outline: Annotated[list[Span], Field(max_length=5 * MAX_CHARACTERS)] | None = None
    changes: Annotated[list[Edit], Field(max_length=MAX_CHARACTERS)] = []
    settings: Configuration = Configuration()
    verdicts: dict[str, Verdict] = {}
    near: int = 0  # where the writer is
    is_edit: bool = False  # the answer is awaited, so only the nearest joints are judged

    def read(self) -> tuple[Manuscript, list[Message]]:
        """With the caveats about its edits."""
        if self.outline is None:
            return Manuscript.from_text(self.text, self.name), []
        word = WordDraft(self.name, self.text, self.changes, self.outline)
        return word.as_manuscript(), word.caveats()


class Checked(NamedTuple):
    report: Report  # it isn't whole while `pending` is above 0
    verdicts: dict[str, Verdict]
    caveats: list[Message]  # about the edits that can't go into the file as they are


@action(Role.VISITOR)
def open_draft(_bench: Workbench, content: bytes, name: str) -> dict[str, Any]:
    """Its text as a browser's text box holds it: with no byte-order mark, and plain line ends."""
    manuscript = Manuscript.from_bytes(content, name)
    if manuscript.format == "word":
        return {"text": manuscript.text, "outline": WordDraft.of(content, name).outline}
    return {"text": as_typed(manuscript.text), "outline": None}


@action(Role.VISITOR)
def check_draft(bench: Workbench, draft: Draft) -> Checked:
    """One step of a check, and the verdicts so far."""
    started = time.monotonic()
    manuscript, caveats = draft.read()
    check = Check(manuscript, draft.settings, bench.inventory)
    reading = time.monotonic() - started
    if not check.asked:
        return Checked(check.report(), {}, caveats)
    judge = answering_judge(bench, verdicts := VerdictCache(known=draft.verdicts))
    # Each step reads the text again, which must stay a small part of the work.
    with going_first() if draft.is_edit else nullcontext():
        check.consult_for(judge, 0 if draft.is_edit else max(_SECONDS, 3 * reading), draft.near)
    keys = map(judge.key_of, check.asked.values())
    known = {key: verdicts.known[key] for key in keys if key in verdicts.known}
    return Checked(check.report(judge), known, caveats)


@action(Role.VISITOR)
def export_draft(
    _bench: Workbench, content: bytes, name: str, text: str, changes: Sequence[Edit] = ()
) -> tuple[bytes, list[Message]]:
    """The file that was opened, changed to read as `text`, and the caveats about that."""
    manuscript = Manuscript.from_bytes(content, name)
    if manuscript.format != "word":
        return rewritten(manuscript, text), []
    word = WordDraft.of(content, name, text, changes)
    return word.written_into(content), word.caveats()
