"""What a sentence does, read from its ending: it asks, requests, invites, gives a reason…

When in doubt a sentence counts as a plain statement, which nearly every connective can take. Some
connectives need a reason or a conjecture, and so those two are granted generously.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

from connective.data import read_data
from connective.japanese.text import plain
from connective.japanese.words import Word, tag

Modality = Literal[
    "request",  # 来てください, 来い
    "invitation",  # 行きましょう, 行こう, 行きませんか
    "intention",  # 行くつもりだ, 行こうと思う
    "wish",  # 行きたい
    "question",
    "conjecture",  # 来るだろう, 来るかもしれない
    "reason",  # 雨だからだ
    "happening",  # 電車が止まった: nobody's will is in it
    "own-act",  # 私は部屋を掃除した
]

_TAIL = 60  # characters, which is enough for any ending
_NOTES = re.compile(r"(?:\([^()]*\)|\[[^\[\]]*\]|[。.!?…‥―─*_:~〜♪ ])+$")
_PARTICLES = "(?:[よねな]|よね)?$"
_REQUEST = re.compile(
    "(?:(?:ください|下さい)(?:ませ)?|[てで](?:くれ|ちょうだい|ごらん)|(?<!ごめん|やすみ|かえり)なさい"
    "|[てで](?:くれ|もらえ|いただけ|頂け|ください)ま(?:す|せん)(?:でしょう)?か)" + _PARTICLES
)
# These have a request's form, but only draw attention to a fact.
_NOTICE = re.compile(
    "(?:注意|留意|了承|承知|容赦|理解|安心|参照|気を[つ付]け)(?:し?て|おき)?(?:ください|下さい)"
)
_INTENTION = re.compile("(?<![ただのな])つもり(?:だ|です|である)?" + _PARTICLES)
_QUESTION_WORD = re.compile("どう(?!ぞ|か)|ど[これちの]|何(?!か)|なに(?!か)|いつ(?![かも])|いかが")
# These have a question's form, but only show surprise.
_EXCLAIMED = re.compile(
    "(?:(?:では|じゃ)(?:ない(?:です)?|ありません)|こと(?:でしょう)?|どう(?:だろう|でしょう))か$"
)
_THINKING = "と(?:思|おも)(?:う|います)"
_WISH = re.compile(f"たい(?:です)?(?:{_THINKING})?{_PARTICLES}")
_AFTER_A_VOLITIONAL = re.compile(f"(?:か|{_THINKING})?{_PARTICLES}")
_CONJECTURE = re.compile(
    "だろう|でしょう|あろう|かも|かしら|っけ|か[とが、なねいのぁあーだでをは分わ]|[のか]$|どう(?!ぞ)"
)
_REASON = re.compile(
    "(?:から|ため|為|ので|んで|せい|おかげ|お陰|ゆえ|(?<!事)故|わけ|訳|も[のん]|こと|はず"
    "|(?<![0-9十百満])点|(?<=[うくぐすつぬぶむるいただな])[のん])"
    "(?:だ|で[あすしごは]|な[のん]|じゃ|[さよねなかわ]?$|に(?:ほか|他|あ|よ|過ぎ|すぎ)|かも|と[思考い言さ推])"
    "|理由|原因|根拠|証拠|に[よ依因拠](?:る|りま)|起因|(?:次|以下)の(?:通り|とおり)"
)
_SPEAKER = re.compile("(?:私|わたし|僕|ぼく|俺|おれ|わたくし)(?:たち|達)?は")
# What another person intends or wishes is a fact to the speaker.
_ANOTHER = re.compile("(?:彼[女ら]?|人|者|さん|くん|君|氏|[父母兄姉弟妹夫妻]|息子|娘|先生)[はが]")
_UNWILLED = re.compile("[気目]に|思わず|[てで]しま|急に|突然|ふと|いつの[間ま]に|[涙夢汗]を")
_JUDGEMENTS = ("いい", "よい", "良い", "ない", "ほしい", "欲しい", "望ましい")
# Verbs with no will in them, by kind. Their volitional form is a guess: 問題となろう, 言えよう.
_INVOLUNTARY = {
    verb: row["kind"] for row in read_data("verbs.csv") for verb in row["verbs"].split()
}


def body_of(sentence: str) -> str:
    """Without its closing marks, and any note in brackets before them."""
    return _NOTES.sub("", plain(sentence)[-4 * _TAIL :])


@lru_cache(256)
def modalities_of(sentence: str) -> frozenset[Modality]:
    body = body_of(sentence)[-_TAIL:]
    words = tag(body)
    volitional, verb = _after_volitional(words), _main_verb(words)
    is_request = bool(_REQUEST.search(body)) or _is_command(words)
    is_invitation = volitional in ("", "よ", "ね") or (
        (volitional == "か" or _is_asked_along(words)) and not _QUESTION_WORD.search(body)
    )
    is_question = body.endswith("か") or "?" in plain(sentence)[-2:]
    is_own = not _ANOTHER.search(body)
    is_statement = not (is_request or is_question or volitional is not None)
    kind = _INVOLUNTARY.get(verb or "")
    found: dict[Modality, object] = {
        "request": is_request and not _NOTICE.search(body),
        "invitation": is_invitation and not is_request,
        "intention": (is_own and _INTENTION.search(body)) or (volitional or "").startswith("と"),
        "wish": _WISH.search(body) and any(word.lemma == "たい" for word in words[-7:]),
        "question": is_question and not _EXCLAIMED.search(body),
        "conjecture": _CONJECTURE.search(body),
        "reason": (_REASON.search(body) or any(map(_is_causal, words)))
        and not has_misjoined_kara(words),
        "happening": is_statement and (kind == "event" or _is_outcome(words)),
        "own-act": is_statement and verb and not kind and _is_own_act(body, words),
    }
    return frozenset(modality for modality, is_found in found.items() if is_found)


def has_misjoined_kara(words: Sequence[Word]) -> bool:
    """Whether it closes with からです after the wrong form: 好きからです, 行きますからです."""
    if len(words) < 3 or words[-2].surface != "から" or words[-1].surface not in ("です", "だ"):
        return False
    return words[-3].subtype == "形容動詞語幹" or words[-3].lemma in ("です", "ます")


def _is_causal(word: Word) -> bool:
    return word.subtype == "接続助詞" and word.surface in ("から", "ので")


def _is_command(words: Sequence[Word]) -> bool:
    """行け, しろよ. ipadic takes an unfinished 〜であれ for one too."""
    last = [word for word in words if word.surface != "よ"][-1:]
    forms = "命令ｅ", "命令ｒｏ", "命令ｙｏ"
    return any(word.form in forms and word.lemma not in ("ある", "だ") for word in last)


def _is_asked_along(words: Sequence[Word]) -> bool:
    """行きませんか invites, and 思いませんか or 見えませんか only asks."""
    if len(words) < 4 or [word.surface for word in words[-3:]] != ["ませ", "ん", "か"]:
        return False
    return words[-4].pos == "動詞" and words[-4].lemma not in _INVOLUNTARY


def _after_volitional(words: Sequence[Word]) -> str | None:
    """What follows a closing 行こう or 行きましょう. None if there is none."""
    for at in reversed(range(1, len(words))):
        if words[at].pos == "助動詞" and words[at].lemma == "う":
            is_polite = words[at - 1].lemma == "ます" and at > 1
            verb = words[at - 1 - is_polite]
            rest = "".join(word.surface for word in words[at + 1 :])
            kind = _INVOLUNTARY.get(verb.lemma)
            # Today's ましょう is a guess only with a state, so 覚えましょう invites.
            has_will = verb.pos == "動詞" and (kind != "state" if is_polite else not kind)
            return rest if has_will and _AFTER_A_VOLITIONAL.fullmatch(rest) else None
    return None


def _main_verb(words: Sequence[Word]) -> str | None:
    """Of a sentence that says only that it happens or happened: no negation, passive or guess."""
    for at in reversed(range(len(words))):
        word = words[at]
        if (word.pos, word.subtype) == ("動詞", "自立"):
            if word.lemma == "する" and at and words[at - 1].subtype == "サ変接続":
                return words[at - 1].surface + "する"
            phrase = "".join(each.surface for each in words[max(at - 2, 0) : at]) + word.lemma
            return phrase if phrase in _INVOLUNTARY else word.lemma  # 中止になる
        if word.lemma not in ("ます", "た", "だ", "て", "で", "しまう"):
            return None
    return None


def _is_outcome(words: Sequence[Word]) -> bool:
    """足が痛くなった, 道が混んでいる, とても寒い: a state that came about by itself."""
    content = [word for word in words if word.pos != "助動詞" or word.lemma in ("ない", "たい")]
    verbs = [word.lemma for word in content if word.pos == "動詞"]
    if len(content) < 2:
        return False
    if content[-1].lemma == "いる" and content[-2].subtype == "接続助詞":
        return _INVOLUNTARY.get(_main_verb(content[:-1]) or "") == "event"
    last = content[-2] if verbs == ["なる"] else content[-1]
    is_adjective = (last.pos, last.subtype) == ("形容詞", "自立")
    return is_adjective and verbs in ([], ["なる"]) and last.lemma not in _JUDGEMENTS


def _is_own_act(body: str, words: Sequence[Word]) -> bool:
    has_another_subject = any((word.surface, word.subtype) == ("が", "格助詞") for word in words)
    return bool(_SPEAKER.match(body)) and not (has_another_subject or _UNWILLED.search(body))
