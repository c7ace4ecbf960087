import json
import socket
from pathlib import Path

import pytest
import typer

import app
from connective.inventories.inventory import shipped_inventory
from connective.pairs.pair import Pair
from tests.toys import toy_pairs, write_pairs

ROOT = Path(__file__).parents[3]


def test_predict_prints_bars_or_json(tsunagi, tiny):
    assert (
        "机は安い。しかし、[bold]本は高い"
        in tsunagi("predict", "机は安い", "[bold]本は高い", "--model", tiny).stdout
    )
    row = json.loads(tsunagi("predict", "机は安い", "本は高い", "--json", "--model", tiny).stdout)
    assert (row["first"], len(row["groups"]), row["model"]) == ("机は安い", 12, tiny)
    assert set(row["probabilities"]) == set(shipped_inventory().words)


def test_predict_takes_candidates_from_a_flag_an_exercise_or_a_row(tsunagi, tiny, tmp_path):
    file = tmp_path / "a.csv"
    file.write_text("first,second,connective,候補\n机は安い,本は高い,しかし,また しかし\n", "utf-8")
    for arguments in (
        ["机は安い", "本は高い", "--candidates", "また,しかし"],
        ["机は安い。（　　）、本は高い。1 また 2 しかし"],
        ["--file", file],
    ):
        row = json.loads(tsunagi("predict", *arguments, "--json", "--model", tiny).stdout)
        assert list(row["probabilities"]) == ["しかし", "また"]
    report = json.loads(tsunagi("evaluate", file, "--json", "--model", tiny).stdout)
    assert (report["accuracy"], report["inventory"]) == (1, "candidates")


def test_predict_keeps_a_files_order_and_keys(tsunagi, tiny, tmp_path):
    pairs = [Pair(p.first, p.second, extra={"n": n}) for n, p in enumerate(toy_pairs(20))]
    result = tsunagi("predict", "--file", write_pairs(tmp_path / "a.jsonl", pairs), "--model", tiny)
    assert [json.loads(line)["n"] for line in result.stdout.splitlines()] == list(range(20))
    assert "20 of 20" in result.stderr


def test_evaluate_sets_two_models_side_by_side(tsunagi, tiny, tmp_path):
    common = (
        "evaluate",
        write_pairs(tmp_path / "a.jsonl", toy_pairs(20)),
        "--model",
        tiny,
        "--against",
        tiny,
    )
    report = json.loads(tsunagi(*common, "--json").stdout)
    assert report["accuracy"] == report["against"]["accuracy"] == 1
    assert {"macro_accuracy", "top3", "group_accuracy", "ece"} <= set(report)
    assert "by connective" in tsunagi(*common, "--html", tmp_path / "a.html").stdout
    assert (tmp_path / "a.html").read_text(encoding="utf-8").count('<div class="chart"') == 3


def test_mine_import_retrain_predict(tsunagi, tiny, tmp_path):
    for number, pair in enumerate(toy_pairs(100, しかし="だが")):
        (tmp_path / "text").mkdir(exist_ok=True)
        text = f"{pair.first}{pair.connective}、{pair.second}"
        (tmp_path / f"text/{number}.txt").write_text(text, encoding="utf-8")
    tsunagi("mine", tmp_path / "text", "--min-characters", 3, "-o", tmp_path / "mined.jsonl")
    assert tsunagi("import", tmp_path / "mined.jsonl").stdout.startswith("100 added")
    assert tsunagi("retrain", "--model", tiny).stdout.startswith("v1 is live")
    assert "だが、鍵は高い" in tsunagi("predict", "皿は安い", "鍵は高い").stdout
    assert "*  v1" in tsunagi("versions").stdout
    assert tsunagi("rollback").stdout == "default is live.\n"
    assert tsunagi("activate", "v1").stdout == "v1 is live.\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["predict", "犬だ"], "two sentences"),
        (["predict", "dogs", "cats"], "Japanese"),
        (["predict", "犬だ", "猫だ", "--model", "v7"], "no model version v7"),
        (["predict", "犬だ", "猫だ", "--prior", "flat"], "flat"),
        (["evaluate", "missing.jsonl"], "missing.jsonl"),
        (["import", "missing.csv"], "missing.csv"),
        (["export", "labels.pdf"], ".jsonl, .csv, .xlsx"),
        (["export", "nowhere/labels.csv"], "doesn't exist"),
        (["mine", "missing.txt"], "missing.txt"),
        (["retrain"], "no label to learn from"),
        (["rollback"], "no earlier model"),
    ],
)
def test_a_mistake_is_one_line_and_a_failure(tsunagi, arguments, cause):
    result = tsunagi(*arguments)
    assert result.returncode != 0
    [line] = result.stderr.splitlines()
    assert cause in line


def test_a_port_in_use_is_named(tsunagi):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Try another --port" in tsunagi("--port", taken.getsockname()[1]).stderr


def test_moving_labels_loads_neither_torch_nor_gradio(python, tmp_path):
    script = (
        "import sys, app\n"
        "for arguments in ['export', sys.argv[1]], ['import', sys.argv[1]], ['--help']:\n"
        "    app.commands(arguments, standalone_mode=False)\n"
        "print({'torch', 'gradio'} & set(sys.modules))"
    )
    assert python("-c", script, tmp_path / "a.csv").stdout.readlines()[-1] == "set()\n"


def test_every_command_is_in_the_manual():
    pages = (page for page in (ROOT / "docs").rglob("*.md") if page.name != "commands.md")
    manual = "".join(page.read_text(encoding="utf-8") for page in pages)  # not the generated one
    names = typer.main.get_command(app.commands).commands
    assert len(names) > 5
    assert [name for name in names if f"tsunagi {name}" not in manual] == []
