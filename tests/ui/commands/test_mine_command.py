import json

import pytest

JOINT = "朝から強い雨が降っていた。しかし、試合は最後まで続いた。"


def firsts(output):
    return [json.loads(line)["first"] for line in output.splitlines()]


def test_a_folder_can_be_mined_into_itself_twice(tsunagi, tmp_path):
    (tmp_path / "a.txt").write_text(JOINT, encoding="utf-8")
    for _ in range(2):
        assert tsunagi("mine", tmp_path, "-o", tmp_path / "pairs.jsonl").returncode == 0
    assert len(firsts((tmp_path / "pairs.jsonl").read_text(encoding="utf-8"))) == 1


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.jsonl",
            json.dumps({"text": f"壊れた絵文字\ud83dがある。また、文も壊れている。\n{JOINT}"}),
        ),
        ("a.md", f":::tip\n{JOINT}\n:::"),
        ("a.md", JOINT.replace("雨", "<ruby>雨<rt>あめ</rt></ruby>")),
        ("a.txt", f"「今日は無理だろう。」{JOINT}"),
    ],
)
def test_what_surrounds_a_pair_stays_out_of_it(tsunagi, tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    assert firsts(tsunagi("mine", tmp_path / name).stdout) == ["朝から強い雨が降っていた。"]
