"""Ask a model about the labelled pairs that it can fairly be measured on."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from connective.errors import TsunagiError
from connective.evaluation.figures import Evaluation
from connective.inventories.asking import USUAL, Asking
from connective.inventories.candidates import inventory_of
from connective.inventories.inventory import LINKS, Inventory, InventoryName
from connective.inventories.links import Links, link_inventory
from connective.japanese.opening import bare
from connective.pairs.pair import Pair, listed_words

if TYPE_CHECKING:
    from connective.inference.encoders.base import OnProgress
    from connective.inference.predictor import Predictor


def evaluate(
    predictor: "Predictor",
    pairs: Iterable[Pair],
    asking: Asking = USUAL,
    on_progress: "OnProgress | None" = None,
    trained_on_keys: Collection[str] = (),
    beside: Sequence["Predictor"] = (),
) -> Evaluation:
    """Leaves out pairs whose label isn't offered, and those that the model learned or recalls.

    Pairs of the test split stay in, and their labels aren't recalled. Also left out are the pairs
    with `trained_on_keys`, and those of the models `beside` it in a comparison.
    """
    given = list(pairs)
    pairs = [pair for pair in given if pair.connective is not None]
    unlabelled = len(given) - len(pairs)
    is_marked = [pair.is_one_sentence for pair in pairs]
    if predictor.version.inventory.has_links and (asking.inventory == LINKS or all(is_marked)):
        predictor, beside = predictor.for_links, [model.for_links for model in beside]
        # Where some pairs are marked as one sentence, the rest are for two.
        pairs = [_with_link(p) if p.is_one_sentence or not any(is_marked) else p for p in pairs]
        links = predictor.scorer().inventory
        asking = replace(asking, candidates=tuple(map(links.label_for, asking.candidates)))
    versions = [model.version.for_measuring() for model in (predictor, *beside)]
    if predictor.version.memory:
        predictor = predictor.with_version(predictor.name, versions[0])
    trained_on_keys = set(trained_on_keys).union(*(version.recalled_keys for version in versions))

    def is_trained_on(key: str) -> bool:
        return key in trained_on_keys or any(version.training.has(key) for version in versions)

    known = predictor.scorer().inventory
    if known.own_labels:
        pairs = (_with_known_label(pair, known) for pair in pairs)
        asking = replace(asking, candidates=())
    usual, for_all = known.select(asking.inventory), asking.candidates
    kept: list[Pair] = []
    positions = []
    skipped: Counter[str] = Counter()
    words: dict[str, None] = {}
    trained_on = 0
    for position, pair in enumerate(pairs):
        offered = pair.candidates or for_all or usual.words
        seconds = pair.second, bare(pair.second, known)
        keys = (key for second in seconds for key in pair.with_text(pair.first, second).keys)
        if known.has_links and pair.is_one_sentence != isinstance(known, Links):
            skipped[str(pair.connective)] += 1
        elif any(map(is_trained_on, keys)):
            trained_on += 1
        elif pair.connective in offered:
            kept.append(_with_also_fits_listed(pair, known))
            positions.append(position)
            words |= dict.fromkeys(offered)
        else:
            skipped[str(pair.connective)] += 1
    if not kept:
        raise _nothing_to_measure(asking.inventory, trained_on)
    if on_progress:
        on_progress(skipped.total() + trained_on + unlabelled)
    all_ask = [bool(pair.candidates or for_all) for pair in kept]
    every = inventory_of(list(words), known) if any(all_ask) else usual
    probabilities = np.empty((len(kept), len(every)))
    predictions = predictor.ask(kept, asking, on_progress)
    for row, prediction in enumerate(predictions):
        probabilities[row] = [prediction.probabilities.get(word, 0.0) for word in every.words]
        kept[row] = replace(kept[row], second=prediction.pair.second)
    return Evaluation(
        predictor.name,
        (asking.about(every.words) if all(all_ask) else asking).prior,
        every,
        kept,
        probabilities,
        dict(skipped),
        trained_on,
        positions,
        predictor.version.training.unrecorded,
        unlabelled,
    )


def _with_also_fits_listed(pair: Pair, known: Inventory) -> Pair:
    """A table gives them in one cell."""
    if "also_fits" not in pair.extra:
        return pair
    words = listed_words(pair.extra["also_fits"], known)
    for at, word in enumerate(words):
        with suppress(TsunagiError):  # a word that no model offers is never the answer
            words[at] = known.label_for(word)
    return replace(pair, extra=pair.extra | {"also_fits": words})


def _with_link(pair: Pair) -> Pair:
    """Marked as one sentence, with its link and its candidates spelt as the inventory has them."""
    links = link_inventory()
    with suppress(TsunagiError):
        pair = replace(pair, connective=links.label_for(pair.connective))
    own = {"candidates": links.among(pair.candidates).words} if pair.candidates else {}
    return replace(pair, extra=pair.extra | own).as_one_sentence()


def _with_known_label(pair: Pair, labels: Inventory) -> Pair:
    """Spelt as the label set has it. A label set takes no candidates."""
    extra = {key: value for key, value in pair.extra.items() if key != "candidates"}
    with suppress(TsunagiError):
        pair = replace(pair, connective=labels.label_for(pair.connective))
    return replace(pair, extra=extra)


def _nothing_to_measure(inventory: InventoryName, trained_on: int) -> TsunagiError:
    if trained_on:
        return TsunagiError(
            f"No pair is left to measure: the model was trained on {trained_on:,} of them.",
            f"評価できる文の組がありません。{trained_on:,}組は学習済みです。",
        )
    en, ja = " The extended inventory has all connectives.", "「すべての接続詞」も試してください。"
    return TsunagiError(
        f"No pair's label is among the candidates.{en * (inventory == 'paper')}",
        f"ラベルが候補に入っている文の組がありません。{ja * (inventory == 'paper')}",
    )
