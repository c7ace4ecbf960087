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
_NOTES = re.compile(r"(?:\([^()]*\)|\[[^\[\]]*\]|[。!?…‥*_:~〜♪ ])+$")
_PARTICLES = "(?:[よねな]|よね)?$"
_REQUEST = re.compile(
    "(?:(?:ください|下さい)(?:ませ)?|[てで](?:くれ|ちょうだい|ごらん)|(?<!ごめん|やすみ|かえり)なさい"
    "|[てで](?:くれ|もらえ|いただけ|頂け|ください)ま(?:す|せん)(?:でしょう)?か)" + _PARTICLES
)
# These have a request's form, but only draw attention to a fact.
_NOTICE = re.compile("(?:注意|留意|了承|承知|容赦|理解|安心|参照)(?:して|おき)?(?:ください|下さい)")
_INVITATION = re.compile("(?<!あり|しれ|知れ|てい|でい|でき)ませんか$")
_INTENTION = re.compile("つもり(?:だ|です|である)?" + _PARTICLES)
_THINKING = "と(?:思|おも)(?:う|います)"
_WISH = re.compile(f"たい(?:です)?(?:{_THINKING})?{_PARTICLES}")
_AFTER_A_VOLITIONAL = re.compile(f"(?:か|{_THINKING})?{_PARTICLES}")
_CONJECTURE = re.compile(
    "だろう|でしょう|あろう|かも|かしら|っけ|か[とが、なねいのぁあー]|[のか]$|どう"
)
_REASON = re.compile(
    "(?:から|ため|為|ので|んで|せい|おかげ|お陰|ゆえ|故|わけ|訳|も[のん]|こと|点|はず|(?<=[うくぐすつぬぶむるいただな])[のん])"
    "(?:だ|で[あすしごは]|な[のん]|じゃ|[さよねなかわ]?$|に(?:ほか|他|あ|よ|過ぎ|すぎ)|かも|と[思考い言さ推])"
    "|理由|原因|根拠|証拠|に[よ依因拠][るりっ]|起因"
)
_SPEAKER = re.compile("(?:私|わたし|僕|ぼく|俺|おれ|わたくし)(?:たち|達)?は")
_UNWILLED = re.compile("[気目]に|思わず|[てで]しま")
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
    is_invitation = volitional in ("", "か", "よ", "ね") or _INVITATION.search(body)
    is_question = body.endswith("か") or "?" in plain(sentence)[-2:]
    is_exclaimed = body.endswith(
        ("ではないか", "じゃないか", "ことか", "ことでしょうか", "ではありませんか")
    )
    is_statement = not (is_request or is_question or volitional is not None)
    kind = _INVOLUNTARY.get(verb or "")
    found: dict[Modality, object] = {
        "request": is_request and not _NOTICE.search(body),
        "invitation": is_invitation and not is_request,
        "intention": _INTENTION.search(body) or (volitional or "").startswith("と"),
        "wish": _WISH.search(body) and any(word.lemma == "たい" for word in words[-7:]),
        "question": is_question and not is_exclaimed,
        "conjecture": _CONJECTURE.search(body),
        "reason": _REASON.search(body) or any(map(_is_causal, words)),
        "happening": is_statement and kind == "event",
        "own-act": is_statement and verb and not kind and _is_own_act(body, words),
    }
    return frozenset(modality for modality, is_found in found.items() if is_found)


def _is_causal(word: Word) -> bool:
    return word.subtype == "接続助詞" and word.surface in ("から", "ので")


def _is_command(words: Sequence[Word]) -> bool:
    """行け, しろ. ipadic takes an unfinished 〜であれ for one too."""
    forms = "命令ｅ", "命令ｒｏ", "命令ｙｏ"
    return bool(words) and words[-1].form in forms and words[-1].lemma not in ("ある", "だ")


def _after_volitional(words: Sequence[Word]) -> str | None:
    """What follows a closing 行こう or 行きましょう. None if there is none."""
    for at in reversed(range(1, len(words))):
        if words[at].pos == "助動詞" and words[at].lemma == "う":
            verb = words[at - 2] if words[at - 1].lemma == "ます" and at > 1 else words[at - 1]
            rest = "".join(word.surface for word in words[at + 1 :])
            has_will = verb.pos == "動詞" and verb.lemma not in _INVOLUNTARY
            return rest if has_will and _AFTER_A_VOLITIONAL.fullmatch(rest) else None
    return None


def _main_verb(words: Sequence[Word]) -> str | None:
    """Of a sentence that says only that it happens or happened: no negation, passive or guess."""
    for at in reversed(range(len(words))):
        word = words[at]
        if (word.pos, word.subtype) == ("動詞", "自立"):
            is_light = word.lemma == "する" and at and words[at - 1].subtype == "サ変接続"
            return words[at - 1].surface + "する" if is_light else word.lemma
        if word.lemma not in ("ます", "た", "だ", "て", "で", "しまう"):
            return None
    return None


def _is_own_act(body: str, words: Sequence[Word]) -> bool:
    has_another_subject = any((word.surface, word.subtype) == ("が", "格助詞") for word in words)
    return bool(_SPEAKER.match(body)) and not (has_another_subject or _UNWILLED.search(body))
