"""The Check tab: a whole text with its doubtful joints marked, to accept or dismiss."""

from base64 import b64encode
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import gradio as gr

from connective.checker.checking import Finding
from connective.errors import Message, TsunagiError
from connective.formats.documents.blocks import Edit
from connective.formats.documents.manuscript import Manuscript, revised
from connective.inventory import NO_CONNECTIVE
from connective.pairs import Pair
from ui.page.frame import Frame
from ui.page.panel import Fields, Panel, State, bench_of
from ui.page.waiting import with_progress
from workbench.labels import saving
from workbench.texts.checking import check_text

_ONCE_EACH: dict[str, Any] = {"trigger_mode": "once", "concurrency_limit": 4}


class CheckTab:
    title = Message("Check", "文章チェック")

    def lay_out(self, frame: Frame, _tab: gr.Tab) -> None:
        hint = Message("Paste a text", "文章を貼り付けてください")
        text = frame.language.make(
            gr.Textbox,
            placeholder=hint,
            container=False,
            lines=6,
            max_lines=12,
            elem_id="manuscript",
        )
        with gr.Row(elem_classes="controls"):
            button = frame.language.make(
                gr.Button, value=Message("Check the text", "チェックする"), variant="primary"
            )
            label = Message("Open a file (.txt, .md, .docx)", "ファイルを開く（.txt、.md、.docx）")
            upload = frame.language.make(gr.UploadButton, label=label)
        # The visitor's file, in memory until they leave. The rest of the work is in their browser.
        held = gr.State({})
        actions = [self.open, self.decide, self.reopen, self.switch_saving]
        panel = Panel("check", frame, self._view, actions)
        panel.on([button.click], self._check_pasted, [text, held], **_ONCE_EACH)
        panel.on([upload.upload], self._check_file, [upload, held], **_ONCE_EACH)
        download = gr.Button(elem_id="download-revised", visible="hidden")
        panel.on([download.click], self._download, [held])

    def _check_pasted(
        self, state: State, text: str, held: dict[str, Manuscript]
    ) -> Iterator[State]:
        manuscript = Manuscript.from_text(text)  # a refusal must leave the file held
        held.clear()
        yield from self._check(state, manuscript.name, manuscript)

    def _check_file(self, state: State, file: str, held: dict[str, Manuscript]) -> Iterator[State]:
        try:
            draft = Manuscript.read(Path(file))
        finally:
            Path(file).unlink(missing_ok=True)  # Gradio's copy: nothing of the text is stored
        held["draft"] = draft
        yield from self._check(state, draft.name, draft, is_file=True)

    def _check(
        self, state: State, name: str, manuscript: Manuscript, is_file: bool = False
    ) -> Iterator[State]:
        model, joints, findings = yield from with_progress(
            lambda report: check_text(bench_of(state), manuscript, report)
        )
        yield {
            "name": name,
            "is_file": is_file,
            "text": manuscript.text,
            "joints": joints,
            "model": model,
            "findings": list(map(asdict, findings)),
            "decisions": {},  # by the finding's number: the chosen word, or "" if dismissed
            "events": {},
            "open": 0 if findings else None,
            "saving": state.get("saving", False),
        }

    def open(self, state: State, fields: Fields) -> State:
        return state | {"open": int(fields["finding"])}

    def decide(self, state: State, fields: Fields) -> State:
        number, word, events = fields["finding"], fields["word"], state["events"]
        if state["saving"]:
            finding = _findings(state)[int(number)]
            pair, best = (
                Pair(finding.first, finding.second),
                word or finding.written or NO_CONNECTIVE,
            )
            event = saving.save_decision(bench_of(state), pair, best, state["model"], finding.bars)
            # A text may hold the same pair twice. Its label then stays until both are undone.
            if not event.is_repeat or event.id in events.values():
                events = events | {number: event.id}
        decisions = state["decisions"] | {number: word}
        waiting = (n for n in range(int(number), len(state["findings"])) if str(n) not in decisions)
        return state | {"decisions": decisions, "events": events, "open": next(waiting, None)}

    def reopen(self, state: State, fields: Fields) -> State:
        number, event = fields["finding"], state["events"].get(fields["finding"])
        for key in "decisions", "events":
            state = state | {key: {n: value for n, value in state[key].items() if n != number}}
        if event and event not in state["events"].values():
            try:
                saving.undo(bench_of(state), event)
            except TsunagiError as error:  # the change to the text is taken back all the same
                return state | {"error": error.message}
        return state

    def switch_saving(self, state: State, _fields: Fields) -> State:
        return state | {"saving": not state["saving"]}

    def _download(self, state: State, held: dict[str, Manuscript]) -> State:
        draft = (
            held.get("draft")
            if state["is_file"]
            else Manuscript.from_text(state["text"], state["name"])
        )
        if draft is None or draft.text != state["text"]:
            raise TsunagiError(
                "The server no longer holds the file. Copy the text, or open the file again.",
                "ファイルがサーバーに残っていません。文章をコピーするか、開き直してください。",
            )
        content = b64encode(draft.with_edits(_edits(state).values())).decode()
        return state | {"download": content, "downloads": state.get("downloads", 0) + 1}

    def _view(self, state: State) -> dict[str, Any]:
        if "findings" not in state:
            return {"findings": None}
        edits = _edits(state)
        return {
            "findings": _findings(state),
            "edits": edits,
            "revised": revised(state["text"], edits.values()),
            "inventory": bench_of(state).inventory,
        }


def _findings(state: State) -> list[Finding]:
    return [
        Finding(**row | {"suggestions": {w: Edit(*e) for w, e in row["suggestions"].items()}})
        for row in state["findings"]
    ]


def _edits(state: State) -> dict[int, Edit]:
    """The accepted changes, by their findings' numbers."""
    accepted = {int(number): word for number, word in state["decisions"].items() if word}
    return {n: Edit(*state["findings"][n]["suggestions"][word]) for n, word in accepted.items()}
