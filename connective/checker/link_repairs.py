"""What to suggest at a link: another link, or two sentences in place of one."""

import re
from collections.abc import Iterable
from dataclasses import replace

from connective.checker.findings import Suggestion
from connective.checker.links import WrittenLink, link_suggestion, rewording
from connective.checker.prose import Prose
from connective.errors import Message
from connective.inventories.usage import breach_of, synonyms_of, usage_of
from connective.japanese.links import attach, links, refused_modality
from connective.japanese.modality import modalities_of
from connective.japanese.politeness import polite
from connective.japanese.predicates import predicate_of
from connective.japanese.register import ending_of

_SUGGESTIONS = 3
_PLAIN_COPULA = re.compile("(?<!みたい)(?<!ん)だ$")


def other_links(prose: Prose, written: WrittenLink, words: Iterable[str]) -> list[Suggestion]:
    """The first few of `words` that suit both clauses and the text, each conjugated."""
    split, suggestions = written.split, []
    for word in dict.fromkeys(words):
        clause = attach(split.first, word)
        if clause and _suits(prose, word) and not refused_modality(word, split.second):
            suggestions.append(link_suggestion(written.joint, split.end, word, clause))
    return suggestions[:_SUGGESTIONS]


def _suits(prose: Prose, word: str) -> bool:
    register = links()[word].register
    is_out_of_place = {
        "casual": prose.kind != "casual",
        "formal": prose.kind in ("casual", "learner") or prose.tone.is_everyday,
    }
    return word not in prose.style.banned and not is_out_of_place.get(register)


def splitting(prose: Prose, written: WrittenLink) -> Suggestion | None:
    """End the sentence at the link, and open the next with the connective that says the same."""
    joint, split = written.joint, written.split
    if not (first := _as_a_sentence(prose, written)):
        return None
    stop = "．" if joint.text.endswith("．") else "。"
    if opener := joint.opener_at(split.end):  # the second clause has its connective already
        word, opening = opener.connective.word, ""
    elif connective := _connective_for(prose, written):
        word = prose.spelt(connective)
        opening = word + prose.comma
    else:
        return None
    edit, phrase = rewording(joint, split.second_start, first + stop + opening)
    meaning = Message(f"{phrase}: split the sentence", f"{phrase}：文を分ける")
    return Suggestion(word, meaning, edit)


def _connective_for(prose: Prose, written: WrittenLink) -> str | None:
    """そのため can't lead to a request, so 雨なので、…ください takes ですから."""
    same, second = written.link.connective, written.split.second
    nearest = usage_of(same).instead if breach_of(same, second) else [same]
    words = [*nearest, *synonyms_of(same)]
    allowed = (word for word in words if word in prose.inventory and not breach_of(word, second))
    return next(prose.suitable(written.joint, allowed), None)


def _as_a_sentence(prose: Prose, written: WrittenLink) -> str | None:
    """The first clause, as polite as its sentence. None for one that can't stand alone: 降れば."""
    link, predicate = written.link, predicate_of(written.split.first)
    if link.word == "て":
        if predicate.kind != "action" or not _tells_what_came_next(prose, written):
            return None
        predicate = replace(predicate, is_past=predicate_of(written.split.second).is_past)
        predicate = replace(predicate, final=predicate.plain, is_polite=False)
    elif not (link.shows_tense and link.connective) or link.relation == "条件":
        return None
    ending = ending_of(written.joint.text)
    if ending.is_polite if ending else prose.tone.is_polite:
        return polite(predicate)
    if prose.tone.uses_dearu and predicate.kind == "noun" and _PLAIN_COPULA.search(predicate.final):
        return predicate.final[:-1] + "である"
    return predicate.final


def _tells_what_came_next(prose: Prose, written: WrittenLink) -> bool:
    """て takes its tense and mood from the end, so only a plain chain of acts can be cut there."""
    last, second = predicate_of(written.split.second), written.split.second
    is_a_chain = all(each.link.word in ("て", "てから") for each in prose.links_in(written.joint))
    is_told = modalities_of(second) <= {"happening", "own-act"} and not last.explanation
    return is_a_chain and is_told and last.kind == "action" and written.split.has_comma
