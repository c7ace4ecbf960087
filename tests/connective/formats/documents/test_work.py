"""Every reader's work grows in step with the text, whatever marks it repeats."""

import re
from itertools import islice

import pytest

from benchmarks.readers import MARKS, Shape, read, shapes
from tests.work import assert_linear

HARD = {
    "markdown": [
        *(Shape("", unit) for unit in ("[", "![", "[^", "^[", "$$a\n\n", "{% a %}")),
        Shape("", "^[", "]"),
    ],
    "mdx": [Shape("", "{a}"), Shape("", "<A ")],
    "html": [Shape("", "<a "), Shape("&#", "111")],
    "latex": [Shape("", "\n"), Shape("", "\\a["), Shape("", "\\begin{a}\\end{a}")],
    "rst": [
        *(Shape("", unit) for unit in ("+-", "`a ", "*a ", "a-", ":a", "a@")),
        Shape("== ==\n", "あ あ\n", "", "== =="),
        Shape(".. csv-table::\n\n   ", ",", "\n   a"),
    ],
    "plain": [Shape("", "「"), Shape("", "<!--a-->a"), Shape("", "漢《"), Shape("あ", "!.")],
}


def assert_read_in_linear_work(format, shape):
    def read_it(length):
        manuscript = read(shape.text(length), format)
        # A reader may give up on a text, but only on one that is nested beyond reason.
        if not any(re.search("too (deeply|intricate)", s.reason.en) for s in manuscript.skipped):
            assert manuscript.passages[0][0].text == "雨が降った。"
            lengths_read.append(length)

    lengths_read = []
    assert_linear(read_it, 400)
    return bool(lengths_read)


@pytest.mark.parametrize(
    ("format", "shape"), [(format, shape) for format in HARD for shape in HARD[format]], ids=ascii
)
def test_marks_that_are_hard_on_parsers(format, shape):
    assert_read_in_linear_work(format, shape)


@pytest.mark.parametrize("format", MARKS)
def test_random_repeated_marks(format):
    tried = [assert_read_in_linear_work(format, shape) for shape in islice(shapes(format, 0), 12)]
    assert sum(tried) >= 9


@pytest.mark.parametrize(
    "quadratic",
    [
        lambda size: [one + other for one in range(size) for other in range(size)],
        lambda size: re.search(r"(?:a-)+@", "a-" * size),
    ],
    ids=["in Python", "in a regular expression"],
)
def test_quadratic_work_is_noticed(quadratic):
    with pytest.raises(AssertionError):
        assert_linear(quadratic, 150)
