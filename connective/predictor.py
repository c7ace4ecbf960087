"""Pair in, probabilities out. The page, the command line and the HTTP API all come through here."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import torch
from torch import Tensor

from connective.encoding import BaseEncoder, EncoderSpec, OnProgress, Precision
from connective.errors import DownloadError, TsunagiError
from connective.fastest import load_encoder
from connective.head import Head, untuned_head, with_words
from connective.inventory import (
    NO_CONNECTIVE,
    Inventory,
    InventoryName,
    Prior,
    load_inventory,
    own_connectives,
    shipped_inventory,
)
from connective.lexicon import Lexicon
from connective.pairs import Pair, take_off_opening
from connective.prediction import Prediction
from connective.probes import probe_pairs
from connective.registry import COMPACT, DEFAULT_BASE, DEFAULT_REVISION, UNTUNED, Registry
from connective.settings import Settings
from connective.templates import Template
from connective.text import check_sentences
from connective.version import Version

_SORTED_TOGETHER = 2048  # pairs of a stream that are batched by length at a time


@dataclass(frozen=True)
class Scorer:
    """A head with the candidates that it covers: everything after the encoder."""

    inventory: Inventory
    head: Head
    lexicon: Lexicon

    def scores(self, vectors: Tensor) -> Tensor:
        return self.head.scores(vectors, self.lexicon.scores(vectors))

    def probabilities(self, vectors: Tensor, candidates: Inventory, prior: Prior) -> Tensor:
        """[pairs, candidates]"""
        columns = self.head.indices(candidates.words)
        weight = self.head.frequency[columns].double()
        if prior == "balanced":
            # Every word weighs the same, shared among its spellings as they are used.
            headwords = [connective.headword for connective in candidates]
            word = torch.tensor([headwords.index(headword) for headword in headwords])
            weight = weight / torch.zeros_like(weight).index_add(0, word, weight)[word]
        elif prior != "natural":
            raise TsunagiError(f"The prior is 'natural' or 'balanced', not {prior!r}.")
        return (self.scores(vectors)[:, columns] + weight.log()).softmax(1)

    def no_connective(self, vectors: Tensor) -> list[float | None]:
        if NO_CONNECTIVE not in self.head.words:
            return [None] * len(vectors)
        natural = (self.scores(vectors) + self.head.frequency.log()).softmax(1)
        return list(natural[:, self.head.words.index(NO_CONNECTIVE)].tolist())


class Predictor:
    def __init__(
        self, name: str, version: Version, encoder: BaseEncoder, settings: Settings
    ) -> None:
        self.name = name
        self.version = version
        self.encoder = encoder
        self.settings = settings
        self._scorer_for: tuple[Inventory, Scorer] | None = None
        self._probe_vectors: Tensor | None = None

    @classmethod
    def load(
        cls,
        model: str | Path | None = None,
        *,
        precision: Precision = "auto",
        template: Template | None = None,
        settings: Settings | None = None,
        reuse: "Predictor | None" = None,
    ) -> "Predictor":
        """Load a version, a folder or a hub model; by default the live version.

        Where the live version's base can't be downloaded, `compact` stands in for it.
        `reuse` lends its encoder if that is the same one, as it is from one Retrain to the next.
        """
        settings = settings or Settings()
        registry = Registry(settings)
        name = str(model or registry.live())
        version = _version_named(name, registry, template)
        if reuse is not None and reuse._has_encoder_of(version, precision):
            predictor = cls(name, version, reuse.encoder, settings)
            predictor._probe_vectors = reuse._probe_vectors
            return predictor
        try:
            encoder = load_encoder(version.spec, precision, version.adapter)
        except DownloadError as error:
            if model:
                raise
            print(f"{error}\nThe weaker model {COMPACT} answers instead.", file=sys.stderr)
            return cls.load(COMPACT, precision=precision, template=template, settings=settings)
        return cls(name, version, encoder, settings)

    def can_lend_encoder_to(self, name: str) -> bool:
        version = _version_named(name, Registry(self.settings), None)
        return self._has_encoder_of(version, self.encoder.precision)

    def _has_encoder_of(self, version: Version, precision: Precision) -> bool:
        mine, theirs = self.version.adapter, version.adapter
        return (
            any(map(version.spec.is_same_as, (self.version.spec, self.encoder.spec)))
            and precision == self.encoder.precision
            and mine.keys() == theirs.keys()
            and all(torch.equal(mine[name], theirs[name]) for name in mine)
        )

    def predict(
        self, first: str, second: str, inventory: InventoryName = "paper", prior: Prior = "natural"
    ) -> Prediction:
        check_sentences(first, second)
        return next(self.predict_many([Pair(first, second)], inventory, prior))

    def predict_many(
        self,
        pairs: Iterable[Pair],
        inventory: InventoryName = "paper",
        prior: Prior = "natural",
        on_progress: OnProgress | None = None,
    ) -> Iterator[Prediction]:
        """Stream predictions in the order of `pairs`."""
        scorer = self.scorer()
        candidates = scorer.inventory.select(inventory)
        stream = (_without_opening(pair, scorer.inventory) for pair in pairs)
        while chunk := list(islice(stream, _SORTED_TOGETHER)):
            inputs = [self.encoder.layout.lay_out(pair.first, pair.second) for pair, _ in chunk]
            vectors = self.encoder.vectors(inputs, on_progress)
            rows = scorer.probabilities(vectors, candidates, prior).tolist()
            answers = zip(chunk, inputs, rows, scorer.no_connective(vectors), strict=True)
            for (pair, written), model_input, row, none in answers:
                ranked = dict(sorted(zip(candidates.words, row, strict=True), key=lambda x: -x[1]))
                yield Prediction(
                    pair, ranked, candidates, self.name, none, written, model_input.was_cut
                )

    def vectors(self, pairs: Sequence[Pair], on_progress: OnProgress | None = None) -> Tensor:
        """The encoder's vectors for pairs taken as they stand."""
        inputs = [self.encoder.layout.lay_out(pair.first, pair.second) for pair in pairs]
        return self.encoder.vectors(inputs, on_progress)

    @property
    def probe_vectors(self) -> Tensor:
        if self._probe_vectors is None:
            self._probe_vectors = self.vectors(probe_pairs())
        return self._probe_vectors

    def scorer(self) -> Scorer:
        """The version's scorer, with the user's own connectives as they stand now."""
        current = load_inventory(self.settings)
        if self._scorer_for is None or self._scorer_for[0] is not current:
            self._scorer_for = current, self.scorer_from(self.version.head)
        return self._scorer_for[1]

    def scorer_from(self, head: Head | None) -> Scorer:
        own = own_connectives(load_inventory(self.settings))
        inventory = Inventory({c.word: c for c in (*self.version.inventory, *own)}.values())
        if head is None:
            words = self.version.inventory.words
            head = untuned_head(words, Lexicon(self.encoder, words), self.probe_vectors)
        added = [word for word in inventory.words if word not in head.words]
        lexicon = Lexicon(self.encoder, [*head.words, *added])
        if added:
            head = with_words(head, added, inventory, lexicon, self.probe_vectors)
        return Scorer(inventory, head, lexicon)


def _version_named(name: str, registry: Registry, template: Template | None) -> Version:
    if folder := registry.folder_of(name):
        version = Version.load(folder)
        if template not in (None, version.spec.template):
            raise TsunagiError(
                f"{name} was tuned on the {version.spec.template} template. "
                "Use --template with --model untuned or a plain masked language model."
            )
    else:
        base = str(Path(name).resolve()) if Path(name).is_dir() else name
        base, revision = (DEFAULT_BASE, DEFAULT_REVISION) if name == UNTUNED else (base, None)
        spec = EncoderSpec(base, revision, template or "running")
        version = Version(spec, shipped_inventory())
    return version


def _without_opening(pair: Pair, inventory: Inventory) -> tuple[Pair, str | None]:
    second, written = take_off_opening(pair.second, inventory)
    if written is None:
        return pair, None
    return replace(pair, second=second, extra={"typed": pair.second} | pair.extra), written
