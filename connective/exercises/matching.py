"""Tell which list of options is for which blank."""

import re
from itertools import zip_longest

from connective.errors import TsunagiError
from connective.exercises.options import Options
from connective.exercises.sheet import BLANK, LIST, Sheet


def options_for_each_blank(sheet: Sheet) -> dict[str, tuple[str, ...]]:
    """Its own, those printed under its label, or else those that stand nearest to it."""
    options = {mark: blank.options for mark, blank in sheet.blanks.items()}
    labels = [blank.label for blank in sheet.blanks.values()]
    if len(sheet.lists) > 1 and all(list(each.marks) == labels for each in sheet.lists.values()):
        # Each list is one option, with a word for every blank: ア　A しかし　B だから
        columns = zip_longest(*(each.words for each in sheet.lists.values()))
        words = (tuple(dict.fromkeys(filter(None, column))) for column in columns)
        if {each.label for each in sheet.lists.values()}.isdisjoint(labels):
            return options | dict(zip(options, words, strict=False))
    lists: dict[str, Options] = {}
    for mark, each in sheet.lists.items():
        if each.label and labels.count(each.label) == 1:
            options[list(options)[labels.index(each.label)]] = each.words
        else:
            lists[mark] = each
    waiting = [mark for mark in options if not options[mark]]
    order = "".join(c for c in sheet.text if c in lists or c in waiting)
    comes_first = order[:1] in lists
    group = f"{LIST}+{BLANK}*" if comes_first else f"{BLANK}+{LIST}*"
    for run in re.findall(group, order):
        its_blanks, its_lists = re.findall(BLANK, run), re.findall(LIST, run)
        if len(its_lists) == 1:  # a word bank
            its_lists *= len(its_blanks)
        if its_lists and len(its_lists) != len(its_blanks):
            raise TsunagiError(
                f"Can't tell which of the {len(lists)} lists of options is for which blank. "
                "Paste one question at a time.",
                f"{len(lists)}組の選択肢がどの空欄のものか分かりません。一問ずつ貼り付けてください。",
            )
        options |= {b: lists[each].words for b, each in zip(its_blanks, its_lists, strict=False)}
    return options
