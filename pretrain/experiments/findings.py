"""A study's results: what they allow one to say, and where the page finds them."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from connective.errors import Message, TsunagiError
from connective.formats.files import replacing
from connective.runtime.settings import Settings

FORMAT = 2  # 1 had one pretraining, and one measure of each task
CONTROL, BASELINE, LONG_RTD = "none", "mlm", "rtd-long"
GRID_WEIGHTS = (0.5, 1.0, 2.0, 3.0)
GRID_RATES = (0.10, 0.15, 0.20, 0.25)
FAIR_RECALL = 0.2  # below it, RTD is judged before it has learned its task


class Conclusion(NamedTuple):
    said: Message
    ranked: list[dict[str, Any]]  # the objectives from the best down, if they may be ranked
    too_early: list[str]  # those whose RTD found too few of the replacements


def conclusion(findings: dict[str, Any]) -> Conclusion:
    early = [arm["name"] for arm in findings["arms"] if arm.get("recall", 1) < FAIR_RECALL]
    return Conclusion(*_gain(findings), early)


def _gain(findings: dict[str, Any]) -> tuple[Message, list[dict[str, Any]]]:
    """Whether pretraining beats none. Only one objective is asked: of six, one might."""
    if findings["design"]["pretrainings"] < 2:
        return Message(
            "Each objective was pretrained once, so a difference may be the luck of that run. "
            "This study can't show that pretraining beats none, or rank the objectives.",
            "各学習目標の事前学習が1回だけなので、差は偶然かもしれません。"
            "この実験からは、事前学習の効果も学習目標の順位も言えません。",
        ), []
    gain = next(arm for arm in findings["arms"] if arm["name"] == BASELINE)["against_none"]
    mean, low, high = (f"{gain[key]:+.3f}" for key in ("mean", "low", "high"))
    en, ja = f"{mean} ({low} to {high})", f"{mean}（{low}〜{high}）"
    if gain["low"] <= 0:
        return Message(
            f"Pretraining isn't shown to beat none: over all measures, {BASELINE} differs by {en}. "
            "This study therefore can't rank the objectives. Give it more steps or pretrainings.",
            f"事前学習の効果を確認できません。"
            f"全指標の平均で、{BASELINE} と事前学習なしの差は {ja}です。"
            "そのため学習目標の順位は付けられません。ステップ数か事前学習の回数を増やしてください。",
        ), []
    ranked = [arm for arm in findings["arms"] if arm["name"] not in (CONTROL, LONG_RTD)]
    return Message(
        f"Pretraining beats none: over all measures, {BASELINE} gains {en}.",
        f"事前学習には効果があります。全指標の平均で、{BASELINE} は事前学習なしを {ja}上回ります。",
    ), sorted(ranked, key=lambda arm: -arm["overall"]["mean"])


def write_findings(findings: dict[str, Any], path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft:
        draft.write_text(json.dumps(findings, ensure_ascii=False, indent=1), encoding="utf-8")


def finished_studies(settings: Settings) -> dict[str, Path]:
    """By name, newest first."""
    files = sorted(settings.studies.glob("[!.]*.json"), key=lambda file: -file.stat().st_mtime)
    return {file.stem: file for file in files}


def read_findings(path: Path) -> dict[str, Any]:
    try:
        findings = json.loads(path.read_text(encoding="utf-8"))
        if findings["format"] > FORMAT:
            raise TsunagiError(f"{path.name} is from a newer Tsunagi. Upgrade to see it.")
        return _from_format_1(findings) if findings["format"] == 1 else findings
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise TsunagiError(f"{path} isn't a study's results: {error}.") from error


def _from_format_1(findings: dict[str, Any]) -> dict[str, Any]:
    tasks = findings["tasks"]
    measures = [
        {
            "task": task["name"],
            "examples": task["train"],
            "mode": "tuned",
            "accuracy": {arm["name"]: arm["accuracy"][task["name"]] for arm in findings["arms"]},
            "against_mlm": {a["name"]: a["against_mlm"][task["name"]] for a in findings["arms"]},
            "against_none": {},
        }
        for task in tasks
    ]
    arms = [
        {key: arm[key] for key in ("name", "steps", "seconds", "curve")}
        | {"tuning_rates": [arm["rate"]] if "rate" in arm else []}
        for arm in findings["arms"]
    ]
    return findings | {
        "design": findings["design"] | {"pretrainings": 1},
        "arms": arms,
        "measures": measures,
        "curves_start": measures[0]["accuracy"][CONTROL],
    }
