"""The Check tab: an editor that marks findings as one writes, and `/check` for gradio_client.

static/check.js keeps the draft and calls the routes here, none of which keeps anything but a label.
"""

from base64 import b64encode
from collections.abc import Callable, Sequence
from typing import Any

import gradio as gr
from anyio import CapacityLimiter, to_thread
from pydantic import Base64Bytes, InstanceOf, ValidationError, validate_call
from pydantic_core import to_jsonable_python

from connective.checker.findings import Finding
from connective.checker.rates import RelationRate, compared_with
from connective.checker.rules import RULES
from connective.errors import Message, TsunagiError, first_problem
from connective.formats.documents.blocks import Edit
from connective.inventories.inventory import GROUPS_IN_ENGLISH
from connective.inventories.notes import LEVELS, Level
from connective.pairs.pair import Pair
from ui.page.frame import Frame
from ui.page.rendering import STATIC, render
from ui.page.worksheet import as_html
from workbench.bench import Workbench
from workbench.labels import saving
from workbench.texts import drafts
from workbench.texts.checking import check_text
from workbench.texts.worksheets import draft_worksheet

_SCRIPTS = [f"check{part}.js" for part in ("_spans", "_history", "_draft", "_editor", "_panel", "")]
# Gradio reloads the page when a lost connection is back, which must not take a writer off this tab.
_COME_BACK = """() => {
  const key = "tsunagi-checking";
  if (sessionStorage.getItem(key)) document.querySelector("#check-tab-button").click();
  sessionStorage.removeItem(key);
}"""
_NOTABLE_RATE = 0.5  # in a hundred sentences: a rarer relation is shown only if the text uses it
_Bench = InstanceOf[Workbench]


class CheckTab:
    title = Message("Check", "文章チェック")

    def lay_out(self, frame: Frame, _tab: gr.Tab) -> None:
        frame.language.make(
            gr.HTML,
            value=Message(
                *(
                    render("check", language, rules=RULES, levels=LEVELS)
                    for language in Message._fields
                )
            ),
            html_template='<div class="tsunagi"></div>',
            js_on_load="\n".join((STATIC / name).read_text(encoding="utf-8") for name in _SCRIPTS),
            apply_default_css=False,
            padding=False,
            elem_id="check",
        )
        gr.on(None, None, js=_COME_BACK)  # with no trigger, it runs on load

        def check(
            request: gr.Request,
            text: str,
            name: str = "",
            format: str | None = None,
            settings: dict[str, Any] | None = None,
            project: str = "",
        ) -> dict[str, Any]:
            """A text's findings, and what was not checked. Nothing is stored."""
            try:
                bench = frame.bench_for(request, str(project or ""))
                return check_text(bench, text, name, format, settings)
            except TsunagiError as error:
                raise gr.Error(str(error), print_exception=False) from error

        def take_step(request: gr.Request, name: str, fields: dict[str, Any]) -> dict[str, Any]:
            try:
                if name not in _STEPS:
                    raise TsunagiError("There is no such step.")
                return to_jsonable_python(_STEPS[name](frame.bench_for(request), **fields))
            except TsunagiError as error:
                return {"error": list(error.message)}
            except ValidationError as error:
                return {"error": [first_problem(error)] * 2}
            except OSError as error:  # such as a full disk
                return {"error": [str(error)] * 2}

        # Steps that read a text wait here, holding no thread that a prediction or a save needs.
        edits, long_steps = CapacityLimiter(2), CapacityLimiter(2)

        async def step(request: gr.Request, name: str, fields: dict[str, Any]) -> dict[str, Any]:
            is_edit = isinstance(draft := fields.get("draft"), dict) and draft.get("is_edit")
            threads = None if name in ("save", "undo") else edits if is_edit else long_steps
            return await to_thread.run_sync(take_step, request, name, fields, limiter=threads)

        gr.api(check, api_name="check")
        # Past the queue, whose stream of events a dropped connection would leave hanging.
        gr.api(step, api_name="check_step", api_visibility="undocumented", queue=False)


@validate_call
def _open(bench: _Bench, name: str, content: Base64Bytes) -> dict[str, Any]:
    return drafts.open_draft(bench, content, name)


@validate_call
def _mark(bench: _Bench, draft: drafts.Draft) -> dict[str, Any]:
    report, verdicts, caveats = drafts.check_draft(bench, draft)
    counts = {"sentences": report.sentences, "joints": report.joints, "pending": report.pending}
    return counts | {
        "name": report.manuscript.name,
        "model": report.model or "",
        "marks": list(map(_as_mark, report.findings)),
        "notes": report.not_checked,
        "comparedWith": compared_with(report.kind),
        "rates": [_as_rate(r) for r in report.rates if r.words or r.usual_rate >= _NOTABLE_RATE],
        "caveats": caveats,
        "verdicts": verdicts,
    }


@validate_call
def _export(
    bench: _Bench, name: str, content: Base64Bytes, text: str, changes: Sequence[Edit] = ()
) -> dict[str, Any]:
    written, caveats = drafts.export_draft(bench, content, name, text, changes)
    return {"content": b64encode(written).decode(), "caveats": caveats}


@validate_call
def _worksheet(
    bench: _Bench, draft: drafts.Draft, level: Level | None, furigana: bool
) -> dict[str, Any]:
    sheet = draft_worksheet(bench, draft, level, furigana)
    return {"content": as_html(sheet), "questions": len(sheet.items)}


@validate_call
def _save(
    bench: _Bench, pair: tuple[str, str], word: str, model: str, bars: list[tuple[str, float]]
) -> dict[str, Any]:
    event = saving.save_decision(bench, Pair(*pair), word, model, dict(bars))
    return {"event": event.id, "is_repeat": event.is_repeat}


@validate_call
def _undo(bench: _Bench, event: int) -> dict[str, Any]:
    return {"event": saving.undo(bench, event).id}


_STEPS: dict[str, Callable[..., dict[str, Any]]] = {
    "open": _open,
    "mark": _mark,
    "export": _export,
    "worksheet": _worksheet,
    "save": _save,
    "undo": _undo,
}


def _as_mark(finding: Finding) -> dict[str, Any]:
    return {
        "start": finding.start,
        "end": finding.end,
        "kind": finding.kind,
        "written": finding.written,
        "fingerprint": finding.fingerprint,
        "why": finding.why,
        "suggestions": [
            {"word": word, "meaning": meaning} | edit._asdict()
            for (word, meaning, *_), edit in finding.edits
        ],
        "advice": [each.phrase for each in finding.suggestions if each.edit is None],
        "pair": finding.pair and (finding.pair.first, finding.pair.second),
        "bars": list(finding.bars.items()),
    }


def _as_rate(rate: RelationRate) -> dict[str, Any]:
    return {
        "relation": Message(GROUPS_IN_ENGLISH.get(rate.relation, rate.relation), rate.relation),
        "rate": rate.rate,
        "usual": rate.usual_rate,
        "words": list(rate.words.items()),
    }
