"""Take the blanks and the lists of options out of a pasted exercise, in the order printed.

Each leaves one private-use character in the text, so that the rest can be read as prose.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from connective.exercises.marks import CLOSE, ENCLOSED, LABEL, OPEN, QUESTION, SPACE, label_of
from connective.exercises.options import (
    Options,
    bare_lists,
    is_connective,
    marked_lists,
    options_inside,
)
from connective.japanese.words import tag

BLANK, LIST = "[\ue000-\uebff]", "[\uec00-\uf8ff]"
_FIRST_BLANK, _FIRST_LIST = 0xE000, 0xEC00

_FILLER = rf"(?:[_＿?？・…‥―—─*＊★]|{SPACE})"
_COMMA_FOLLOWS = rf"(?={SPACE}*+[、，,､])"
_AFTER_A_STOP = r"(?<=[。．.！!？?」』「：:])"
_TIGHT = rf"(?:{OPEN}(?P<label>{LABEL}){CLOSE})"
_BARE = (
    rf"(?P<label>(?<![\d.．])\d{{1,2}}(?!\d)|{ENCLOSED}|(?<![A-ZＡ-Ｚ])[A-HＡ-Ｈ](?![A-ZＡ-Ｚ]))"
)
_GOES_ON = rf"(?!{SPACE}*+$)"
_RULE = r"(?:[―—─－‐…‥⋯]{2,}+|[-ー・･.．]{3,}+|[○〇◯×]{2,}+)"
# Blanks that can be nothing else.
_PLAIN_BLANKS = (
    rf"{OPEN}(?:{_FILLER}*+|{_FILLER}++(?P<label>{LABEL}){_FILLER}*+"
    rf"|(?P<padded>{LABEL}){_FILLER}++){CLOSE}(?<![A-Za-z]\(\))(?<!\[\])(?<!<>)",
    rf"(?<![A-Za-z_])[_＿]{{2,}}+(?:{SPACE}?{OPEN}?(?P<label>{LABEL}){CLOSE}?{SPACE}?[_＿]++)?"
    r"(?![A-Za-z])",
    r"(?<=\S)[□＿]++|□{2,}+|[□＿](?=[\s、，,])(?<!^□)|^□(?=[、，,])",
    rf"(?:{_AFTER_A_STOP}|^){SPACE}*+{_TIGHT}{_COMMA_FOLLOWS}",
    rf"(?:{_AFTER_A_STOP}|^){SPACE}*+\[\]{_COMMA_FOLLOWS}",
)
# These may as well be a citation, a name (○○さん) or a pause. The likelier kinds come first.
_DOUBTFUL_BLANKS = (
    rf"{_AFTER_A_STOP}{SPACE}*+{_TIGHT}{_GOES_ON}",
    rf"(?:{_AFTER_A_STOP}|^){SPACE}*+(?:{_RULE}|[○〇◯]){_COMMA_FOLLOWS}",
    rf"{_AFTER_A_STOP}{SPACE}{{2,}}+{_COMMA_FOLLOWS}",
    rf"{_AFTER_A_STOP}\s*+{_BARE}{_COMMA_FOLLOWS}(?!\W+\d)",
)
# And these are taken for blanks only in a text that has options.
_LAST_RESORTS = (
    rf"(?:{_AFTER_A_STOP}|^){SPACE}*+(?:{_RULE}|\[\]){_GOES_ON}",
    rf"(?<=[^\n]){_TIGHT}",
    rf"{_AFTER_A_STOP}{SPACE}*+{_BARE}(?={SPACE}++\S)",
    rf"(?<=[ぁ-ゖ、]){SPACE}++{_BARE}(?={SPACE}|[、。])",
    rf"(?<=[。」]\n){SPACE}*+{_TIGHT}{_GOES_ON}",
    rf"(?<=[^\n])(?:{_RULE}|\[\])",
)
_BRACKETS = re.compile(rf"{OPEN}(?P<inside>(?:(?!{OPEN}|{CLOSE}).|{_TIGHT}){{3,200}}+){CLOSE}")
_ONLY_A_LABEL = re.compile(rf"\s*(?:{QUESTION}|{OPEN}?{LABEL}{CLOSE}?)?[.．:：]?\s*")
_ABOUT_A_BLANK = (
    rf"(?:{BLANK}|{CLOSE}|{LABEL}|空欄|空らん|空所|かっこ){SPACE}*+"
    r"(?:から|の(?:中|なか|ところ|部分)|に(?:は|、|\s)*+"
    r"(?:入|はい[るり]|い[れ]|[あ当]て|適|最も|もっとも|何|なに|ど[のん]))"
)
_TASK = "(?:選|えら|答え|こたえ|入れ|いれ|書|かき|読|よん|よみ|つけ|付け|囲|かこ)"
_COMMAND = r"(?:なさい|ください|下さい|ましょう|[えれせ]よ|[べけめ])\W*$"
_INSTRUCTION = re.compile(
    rf"{_ABOUT_A_BLANK}.*(?:{_TASK}.*{_COMMAND}|どれ|(?:入[れりる]|いれ|はいり).*か\W*$|(?:何|なに).*[か？?]|は[？?])"
)
_INSTRUCTION_WITHOUT_A_BLANK = re.compile(
    "(?:(?:次|つぎ|下|あと|後|以下)の ?(?:文|ぶん|問|とい|会話|中|なか|語|言葉|ことば)"
    "|接続[詞語]|つなぎ(?:言葉|ことば)"
    "|記号|正しい|ただしい|適[当切]な|(?:よ|い)い ?(?:もの|ほう|方)|(?:一|ひと|[1１])つ)"
    f".*{_TASK}.*{_COMMAND}"
)
_SENTENCE = re.compile(r"[^。？?\n]+[。？?]?")
_BREAK_IN_AN_INSTRUCTION = re.compile(
    rf"({_ABOUT_A_BLANK}[^。．？?\n]*[^。．？?\nい])\n(?=.*{_TASK}|.*さい)"
)
_ANSWER_OR_POINTS = re.compile(
    rf"(?:^|(?<=[\s。])){OPEN}?(?:正解|解答|答え?|こたえ)(?:[:：\s→]|{CLOSE}|(?={OPEN}{SPACE}*{CLOSE})).*|{OPEN}各?\d+点[^\n]{{0,8}}?{CLOSE}",
    re.MULTILINE,
)


class Blank(NamedTuple):
    label: str
    options: tuple[str, ...] = ()  # those inside its brackets


@dataclass
class Sheet:
    text: str
    _blanks: list[Blank] = field(default_factory=list)
    _lists: list[Options] = field(default_factory=list)

    @classmethod
    def of(cls, text: str, *, is_wanted: bool) -> "Sheet":
        """`is_wanted`: the text can't be a plain pair, so a doubtful blank is worth taking."""
        sheet = cls(_ANSWER_OR_POINTS.sub("", re.sub(f"{BLANK}|{LIST}", " ", text)))
        sheet._take_choices(is_last_resort=False)
        sheet._take_lists(marked_lists)
        for pattern in _PLAIN_BLANKS:
            sheet._take_blanks(pattern)
        sheet._drop_instructions()
        sheet._take_labelled_blanks()
        if not sheet.blanks:
            sheet._take_choices(is_last_resort=True, takes_nouns=is_wanted)
        sheet._take_lists(partial(bare_lists, only_if_plain=sheet.has_options))
        sheet._take_labelled_blanks()
        doubtful = _DOUBTFUL_BLANKS if is_wanted or sheet.lists else ()
        for pattern in (*doubtful, *(_LAST_RESORTS if sheet.lists else ())):
            if not sheet.blanks:
                sheet._take_blanks(pattern)
        if any(blank.label for blank in sheet.blanks.values()):  # （A）、… and then （B）…
            sheet._take_blanks(_DOUBTFUL_BLANKS[0])
        return sheet

    @property
    def blanks(self) -> dict[str, Blank]:
        """By the character that stands for each, in the order printed."""
        return {c: self._blanks[ord(c) - _FIRST_BLANK] for c in re.findall(BLANK, self.text)}

    @property
    def lists(self) -> dict[str, Options]:
        return {c: self._lists[ord(c) - _FIRST_LIST] for c in re.findall(LIST, self.text)}

    @property
    def has_options(self) -> bool:
        return bool(self.lists) or any(blank.options for blank in self.blanks.values())

    def _add(self, blank: Blank) -> str:
        self._blanks.append(blank)
        return chr(_FIRST_BLANK + len(self._blanks) - 1)

    def _take_blanks(self, pattern: str, among: set[str] | None = None) -> None:
        def take(found: re.Match[str]) -> str:
            label = label_of("".join(filter(None, found.groupdict().values())))
            if among is not None and label not in among:
                return found[0]
            return self._add(Blank(label))

        self.text = re.sub(pattern, take, self.text, flags=re.MULTILINE)

    def _take_labelled_blanks(self) -> None:
        """A mark in running text is a blank if a list is printed for it and no other blank is."""
        for pattern in (
            rf"(?<=\S){SPACE}*+{_TIGHT}",
            rf"(?:{_AFTER_A_STOP}|^){SPACE}*+{_BARE}{_COMMA_FOLLOWS}",
            rf"(?<=\S){SPACE}*+{_BARE}(?=[\s、。])|(?<=[。「])(?P<tight>\d\d)(?![\d年月日時分人歳円])",
        ):
            taken = {blank.label for blank in self.blanks.values()}
            if "" not in taken:
                self._take_blanks(pattern, {o.label for o in self.lists.values()} - taken - {""})

    def _take_choices(self, *, is_last_resort: bool, takes_nouns: bool = False) -> None:
        """Blanks that hold their own options. At a line's end such brackets may be a word bank."""

        def take(found: re.Match[str]) -> str:
            words = options_inside(found["inside"])
            if len(words) < 2 or not (takes_nouns or _are_grammar(words)):
                return found[0]
            before = found.string[: found.start()].rpartition("\n")[2]
            line, *below = found.string[found.end() :].split("\n", 2)
            if is_last_resort:
                goes_on = bool(line.strip() or (before.strip() and "".join(below[:1]).strip()))
            else:
                goes_on = bool(re.match(r"\s*[ぁ-ヿ一-鿿、，,。．「]", line)) or (
                    bool(line.strip())
                    and not _ONLY_A_LABEL.fullmatch(before)
                    and not re.match(rf"\s*{LABEL}\s*{OPEN}", line)
                )
            return self._add(Blank("", words)) if goes_on else found[0]

        self.text = _BRACKETS.sub(take, self.text)

    def _take_lists(self, find: Callable[[str], list[Options]]) -> None:
        for options in reversed(find(self.text)):
            self._lists.append(options)
            mark = chr(_FIRST_LIST + len(self._lists) - 1)
            self.text = f"{self.text[: options.start]}\n{mark}\n{self.text[options.end :]}"

    def _drop_instructions(self) -> None:
        """One that names a single blank, as 問1 （A）に入る語 does, heads the list below it."""

        def drop(found: re.Match[str]) -> str:
            sentence, rest = found[0].strip(), found.string[found.end() :]
            is_first_sentence = re.match(f"{SPACE}*{BLANK}", rest) or re.search(BLANK, sentence)
            if not _INSTRUCTION.search(sentence) and (
                is_first_sentence or not _INSTRUCTION_WITHOUT_A_BLANK.search(sentence)
            ):
                return found[0]
            named = [self._blanks[ord(c) - _FIRST_BLANK].label for c in re.findall(BLANK, sentence)]
            named += [label_of(m["label"]) for m in re.finditer(rf"{_TIGHT}(?=に|の)", sentence)]
            if len(named) == 1 and named[0] and (below := re.match(rf"\s*({LIST})", rest)):
                index = ord(below[1]) - _FIRST_LIST
                self._lists[index] = self._lists[index]._replace(label=named[0])
            return "\n\n"

        self.text = _SENTENCE.sub(drop, _BREAK_IN_AN_INSTRUCTION.sub(r"\1", self.text))


def _are_grammar(words: tuple[str, ...]) -> bool:
    """Unlike the nouns of a real parenthesis, as in 果物（りんご・みかん）."""
    nouns = sum(
        not is_connective(word)
        and (last := tag(word)[-1]).pos == "名詞"
        and last.subtype not in ("非自立", "副詞可能")
        for word in words
    )
    return 2 * nouns <= len(words)
