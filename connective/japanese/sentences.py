"""Where a Japanese sentence ends.

A stop ends one unless it stands inside brackets, belongs to a name or a number, or is taken up by
a particle (暑くなるな。と思った). An ellipsis, an emoji or a closing bracket ends one only where
what follows plainly starts another. Citations and emoji after a stop belong to what came before.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

from connective.japanese.words import tag

Ending = Literal["stop", "predicate", "noun", "unfinished"]

_REACH = 24  # characters looked at on either side of a doubtful end, which keeps the time linear
_STOPS = "。｡．.！？!?‼⁉⁈⁇"
_JA = "ぁ-ヺー々一-鿿ｦ-ﾟ"
_LATIN = "A-Za-zＡ-Ｚａ-ｚ"
_EMOJI = "\u2600-\u27bf\u2b50\u2b55\U0001f000-\U0001faff\ufe0f\u200d\u20e3"
_ELLIPSIS = r"[…‥⋯]++|[―—─]{2,}+|[・･.．]{3,}+"
_FACE = rf"[{_EMOJI}]++|:[a-z_+][a-z0-9_+-]{{1,30}}:|[（(](?:笑|泣|汗|涙|苦笑|爆)[)）]"
_MARK = (  # a citation or a footnote's mark
    r"[\[［〔【](?:\^[^\s\]]{1,30}|(?:注釈?|文献|註|※|\*)? ?\d[\d,，、 ~〜–-]{0,20}|要出典"
    r"|[A-Z][a-z][A-Za-z .,&+]{0,40}\d{2,4}[a-z]?)[\]］〕】]"
    r"|[（(](?:注|註|※|\*|＊) ?\d{0,3}[)）]|(?:[※*＊†‡]\d{1,2}(?!\d)[)）]?|注\d{1,2}[)）])"
    r"|[⁰¹²³⁴-⁹⁽⁾†‡]++"
)

# Brackets by their kind, since people mix widths and type ” at both ends of a quotation.
_PAIRS = ("「｢ 」｣", "『 』", "（( ）)", "［[ ］]", "【 】", "〈 〉", "《≪ 》≫", "〔 〕", "｛ ｝")
_PAIRS_OF_QUOTES = ("« »", "‹ ›", "＜< ＞>", '“"＂”〝„‟ ”"＂“〟〞', "‘'＇ ’'＇")
_OPENS, _CLOSES = (
    {mark: pair for pair in _PAIRS + _PAIRS_OF_QUOTES for mark in pair.split()[side]}
    for side in (0, 1)
)
_BRACKET = re.compile(f"[{re.escape(''.join(_OPENS | _CLOSES))}]")
# 27", it's, '90, x < 3
_NO_OPENER = re.compile(r"""(?<=[0-9A-Za-z０-９])["＂”'＇]|['＇‘]\d\d(?!\d)|[＜<][ -~]""")
_NO_CLOSER = re.compile(  # it’s, 1）と2）, x ＞ 3
    r"(?<=[A-Za-z])['’][a-z]|(?<=[。．、ぁ-ゖ][0-9０-９a-z])[)）]|(?<![。！？])[＞>]"
)

_CLOSED = "\1"  # stands for the bracket that closes an outermost pair
_CANDIDATE = re.compile(
    rf"(?=[{_STOPS}…‥⋯―—─・･{_EMOJI}{_CLOSED}\n:笑wｗ 　])"
    rf"(?:(?P<soft>{_ELLIPSIS}|{_FACE}|(?<=[ぁ-ゖ])(?:笑|[wｗ]++(?![ -~]*[!-~]))"
    rf"|(?<=[たすだるいんねよ])[ 　]++(?=[ぁ-ゖ一例]))|[{_STOPS}][。｡！？!?‼⁉]*+|[{_CLOSED}\n])"
)
_PLAIN_START = re.compile(r"[あ-ぢつ-でどぬねひ-まむ-ゑァ-ヺ]|(?![注笑])[一-鿿]|$")
_TRAILER = re.compile(
    rf"[ 　]?(?:(?P<mark>{_MARK})(?! ?(?:[はがにでともや][^ぁ-ゖ、，,]|[のを]|[でに]は|によ))"
    rf"|{_FACE})|[」』）)】〉》”’〟］\]｣。！？]|(?:\*{{1,3}}|__|~~)(?=\s|$)"
)
_MAYBE_TRAILER = re.compile(
    r"\s?(?:(?P<mark>[（(［\[【〔][^（(［\[【〔）)］\]】〕]{1,80}[）)］\]】〕][ノﾉ]?"
    rf"|\d{{1,2}}(?:[,，-]\d{{1,2}})*[)）]|注\d{{1,2}}|[※＊†])|{_ELLIPSIS}"
    r"|[wｗ]{1,20}|笑|\d\ufe0f?\u20e3|[^\w\s「『（(［\[【〔“]{1,12})"
)
_LAST_ASIDE = re.compile(
    rf"(?:{_MARK}|{_FACE}|[（(][^（(）)]*[^（(）){_STOPS}][）)]|[*_~\s]|(?<=[ぁ-ゖ])[wｗ笑]+)+$"
)

# と同時に, というのは and とはいえ open a sentence; と思って and という話 go on with one.
_QUOTING = (
    r"(?:と(?!同時|共に|[言云い](?:っても|って、|えば|う(?:の[はも]|わけ|訳|[こ事]と?[はで]|か|より|と))"
    r"|思(?:うと|ったら|いきや))(?=[^ぁ-ゖー、，,…―\s]|い[うっいわ]|おも|のこと)"
    r"|って(?!こと[はで]|いう(?:か|の[はも])|か)|っと|なんて(?=[思言考聞]|いう)|などと|みたいな|を)"
)
_GOES_ON_AFTER_STOP = re.compile(
    rf"\s?{_QUOTING}|[のに](?![ぁ-ゖー])|(?<=[^ぁ-ゖ」）].)[はがも][^ぁ-ゖー？?]"
)
_PARTICLE = (
    r"(?:[のをがはにへもやでと]|で[はの]|に[はも]|と[はのもか]|から|など)(?![ぁ-ゖー？?！!])"
)
_GOES_ON_AFTER_CRY = re.compile(
    rf"\s?{_QUOTING}|(?![がで]、|では){_PARTICLE}|[、，,]|と(?![こてもりきにうんなび]|はいえ)|って"
    r"|の[こよほた]|(?:です|でした|だった|だ)[。．]|な(?=[一-鿿ァ-ヺ])"
)
_GOES_ON_AFTER_QUOTE = re.compile(
    rf"\s?(?!ところ[がで]|とはいえ|でも、)[とっのはがをにでもやかへな等、，,{_STOPS}]"
    r"|だ[ろけっと。]|[くぐ]らい|みたい"
)
_PHRASAL = (
    "そのため|その結果|その後|そのうえ|その上|その一方|そのせい|そのかわり|その代わり|このため|このように"
    "|これに対し|それに対し|一方|他方|例えば|たとえば|さらに|更に|加えて|要するに|とはいえ|にもかかわらず"
    "|ちなみに|つまり|なぜなら|また|ただ|次に|まず|逆に|特に|実際|結局|最後に|同様に|むしろ|なので"
)
_CONJUNCTION = re.compile(
    rf"{_PHRASAL}|(?<=[。．！？…―─])(?:では|が|で|なら)[、，,]"
    r"|(?<![」』｣\]”])(?<![^笑泣汗^][）)])(?:でも|だから|だけど)[、，,]"
)
_REPHRASING = re.compile("いや|否|あるいは|すなわち|つまり")
_EMOTICON = re.compile(rf"{_FACE}|[（(](?:(?!\w\w)[^ぁ-ゖ一-鿿]){{2,10}}[）)]")
_ALSO_A_PARTICLE = ("でも", "では", "が", "で", "と", "なら", "じゃ", "および", "及び", "または")
_ABBREVIATION = re.compile(
    rf"(?<![{_LATIN}])(?:[{_LATIN}]|figs?|eqs?|no|vol|pp|vs|etc|al|cf|mrs?|ms|dr|prof|st|mt|inc|co"
    r"|ltd|corp|ver|jr|sec|ch|ref|tab|ｆｉｇ|ｎｏ|ｖｏｌ|ｖｅｒ|ｖｓ|ｄｒ|ｍｒ|ｅｔｃ)$",
    re.IGNORECASE,
)
_NAME = re.compile(
    rf"(?<=[{_LATIN}])(?<!OK|NG|ＯＫ|ＮＧ)[！!？?]|(?:(?<=[ァ-ヺ])|(?<=[ァ-ヺ]ー))[！!]+[ァ-ヺ]"
)
_IS_JAPANESE = re.compile(f"[{_JA}]").match
_SPACE = re.compile(r"[\s\ufeff\u200b]*")


def split_sentences(paragraph: str) -> list[str]:
    """Nothing is lost but the white space between them."""
    starts = [start for start, _ in sentence_spans(paragraph)]
    return [paragraph[i:j].strip() for i, j in pairwise([*starts, len(paragraph)])]


def sentence_spans(paragraph: str) -> Iterator[tuple[int, int]]:
    """Each sentence's start and end. A citation or an aside after its stop is in no sentence."""
    masked, openers = _masked(paragraph)
    start = _past_space(paragraph, 0)
    for found in _CANDIDATE.finditer(masked):
        at, end = found.span()
        if at <= start:
            continue
        resume = end
        if found[0] != "。" or not _PLAIN_START.match(paragraph, end):  # most need no thought
            end, resume = _trailers(paragraph, end)
            if found[0] == _CLOSED:
                is_end = _ends_at_bracket(paragraph, start, openers[at], at, resume)
            elif found["soft"]:
                is_end = _ends_softly(paragraph, start, at, resume)
            else:
                is_end = found[0] == "\n" or _ends_at_stop(paragraph, start, found, resume)
            if not is_end:
                continue
            end = start + len(paragraph[start:end].rstrip())
            resume = _past_space(paragraph, resume)
        yield start, end
        start = resume
    if last := paragraph[start:].rstrip():
        yield start, start + len(last)


def ending_of(line: str) -> Ending:
    """How a line ends, looking past any citation, emoji or aside."""
    if line.endswith("。"):
        return "stop"
    tail = line[-2 * _REACH :]
    tail = _LAST_ASIDE.sub("", tail) or tail
    if not tail or tail[-1] in "、，,､「『（(“・":
        return "unfinished"
    if tail[-1] in _STOPS + '」』｣”〟"…‥―：:' or tail[-1] in "）)":
        return "stop"
    words = (
        tag(tail[-_REACH // 2 :].encode(errors="replace").decode())
        if _IS_JAPANESE(tail[-1])
        else []
    )
    if not words or words[-1].pos in ("名詞", "記号"):
        return "noun"
    last = words[-1]
    is_final = last.pos in ("動詞", "形容詞", "助動詞") and last.surface == last.lemma
    if is_final or "終助詞" in last.subtype or last.pos == "感動詞" or tail.endswith("さい"):
        return "predicate"
    return "unfinished"


def opens_with_conjunction(text: str, at: int = 0) -> bool:
    """A rough test that needs no inventory, for telling a new sentence from the rest of one."""
    at += text[at : at + 1].isspace()
    head = text[at : at + _REACH // 2]
    if not _IS_JAPANESE(head):
        return False
    if _CONJUNCTION.match(text, at):
        return not head.startswith("または")
    words = tag("。" + head.encode(errors="replace").decode())
    return words[1].pos == "接続詞" and words[1].surface not in _ALSO_A_PARTICLE


def _past_space(text: str, at: int) -> int:
    return space.end() if (space := _SPACE.match(text, at)) else at


def _trailers(text: str, end: int) -> tuple[int, int]:
    """Where a sentence that stops at `end` really ends, and where the next may start."""
    resume = end
    for _ in range(_REACH):
        found = _TRAILER.match(text, resume)
        if not found and (found := _MAYBE_TRAILER.match(text, resume)):
            after = found.end()
            is_last = _past_space(text, after) == len(text)
            is_sentence = found.lastgroup and any(stop in found[0] for stop in "。．！？")
            if is_sentence or not (
                is_last or _TRAILER.match(text, after) or opens_with_conjunction(text, after)
            ):
                break
        if not found:
            break
        if end == resume and found.lastgroup != "mark":
            end = found.end()
        resume = found.end()
    return end, resume


def _ends_at_stop(text: str, start: int, stop: re.Match[str], resume: int) -> bool:
    at, end = stop.span()
    if stop[0] in ".．" and not _is_full_stop(text, start, at, resume):
        return False
    if resume > end and text[resume - 1] in "」』｣":  # a quotation of several paragraphs closes
        return opens_with_conjunction(text, resume) or not _GOES_ON_AFTER_QUOTE.match(text, resume)
    if stop[0][-1] in "。｡.．":
        return not _GOES_ON_AFTER_STOP.match(text, end)
    if opens_with_conjunction(text, resume):
        return True
    is_code = stop[0].isascii() and (text[at - 1].isascii() or text[end : end + 1] == "=")
    return not (is_code or _NAME.match(text, at) or _GOES_ON_AFTER_CRY.match(text, end))


def _is_full_stop(text: str, start: int, at: int, resume: int) -> bool:
    """Whether a dot is one, and no part of ３．１４, Vue.js, Fig. 2 or a list's number."""
    before, after = text[max(start, at - _REACH) : at], text[at + 1 : at + 4]
    is_wide, follows_on = text[at] == "．", after[:1].isalnum() and not _IS_JAPANESE(after)
    if _IS_JAPANESE(before[-1]):
        if is_wide or not follows_on:
            return True
        return before[-1] in "たるだすいん" and not after[0].islower() and after != "NET"
    if before[-1] in _CLOSES or before[-1] in "%％℃":
        return is_wide or not follows_on
    if before.replace(".", "").replace("．", "").isdigit():
        return False
    if opens_with_conjunction(text, resume):
        return True
    if _ABBREVIATION.search(before) or re.match(rf"\s?{_PARTICLE}", after):
        return False
    if is_wide:
        return not follows_on or before[-1].isdigit() != after[0].isdigit()
    return not before[-1].isdigit() and after[:1] == " " and bool(_IS_JAPANESE(after[1:]))


def _ends_softly(text: str, start: int, at: int, resume: int) -> bool:
    before = text[max(start, at - _REACH) : at]
    is_set_off = not text[at].isspace() and text[resume : resume + 1].isspace()
    is_face = text[at] not in "…‥⋯―—─・･.．"
    has_comma = "、" in text[resume : resume + 8]
    if not is_face and (_REPHRASING.match(text, resume) or (text[at] in "―—─" and not has_comma)):
        return False
    if not (opens_with_conjunction(text, resume) or (is_set_off and is_face)):
        return False
    return ending_of(before) == "predicate" or (
        not is_face and has_comma and ending_of(before) == "noun"
    )


def _ends_at_bracket(text: str, start: int, opener: int, at: int, resume: int) -> bool:
    """「行くよ。」彼は出た。 is two sentences, and 「行くよ。」と出た。 is one."""
    if text[at + 1 : at + 2] in _STOPS:
        return False
    has_stop, stands_alone = text[at - 1] in _STOPS, opener <= start
    is_quote = text[at] not in "）)］]】〕｝"
    if has_stop or (stands_alone and is_quote):
        if opens_with_conjunction(text, resume):
            return has_stop or "、" in text[resume : resume + 8]
        is_speech = stands_alone or (is_quote and text[opener - 1] in "、，")
        return has_stop and is_speech and not _GOES_ON_AFTER_QUOTE.match(text, at + 1)
    return bool(_EMOTICON.match(text, opener)) and _ends_softly(text, start, opener, resume)


def _masked(text: str) -> tuple[str, dict[int, int]]:
    """The text with all between matching brackets hidden, and each outermost closer's opener.

    A bracket that has no partner encloses nothing.
    """
    waiting: list[tuple[str, int]] = []
    counts: Counter[str] | None = None
    spans: list[tuple[int, int]] = []
    for bracket in _BRACKET.finditer(text):
        mark, at, counts = bracket[0], bracket.start(), counts or Counter()
        kind = _CLOSES.get(mark)
        if kind and counts[kind] and not _NO_CLOSER.match(text, at) and not _nests(text, at):
            inner = None
            while inner != kind:
                inner, start = waiting.pop()
                counts[inner] -= 1
            while spans and spans[-1][0] > start:
                spans.pop()
            spans.append((start, at))
        elif mark in _OPENS and not _NO_OPENER.match(text, at) and not _is_stray(text, at):
            waiting.append((_OPENS[mark], at))
            counts[_OPENS[mark]] += 1
    kept, at = [], 0
    for start, end in spans:
        kept += [text[at:start].replace(_CLOSED, "_"), "_" * (end - start), _CLOSED]
        at = end + 1
    return "".join([*kept, text[at:].replace(_CLOSED, "_")]), {end: start for start, end in spans}


def _nests(text: str, at: int) -> bool:
    """“ closes a quotation only in a text that never uses ”."""
    return text[at] == "“" and "”" in text[at : at + 10 * _REACH]


def _is_stray(text: str, at: int) -> bool:
    return text[at] == "”" and text[at - 1 : at] in ("。", "！", "？")
