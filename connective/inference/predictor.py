"""Pair in, probabilities out. The page, the command line and the HTTP API all come through here."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import groupby, islice
from pathlib import Path

import torch
from torch import Tensor

from connective.errors import DownloadError, TsunagiError
from connective.exercises.reading import Question, questions_in, typed_pair
from connective.inference.encoders.base import Encoder, OnProgress, Precision
from connective.inference.encoders.loading import load_encoder
from connective.inference.encoders.spec import EncoderSpec
from connective.inference.encoders.templates import Template
from connective.inference.head import Head
from connective.inference.likelihood import PseudoLikelihood
from connective.inference.pair_vectors import PairVectors
from connective.inference.result import Prediction
from connective.inference.schemes.registry import SCHEMES
from connective.inference.scorer import Scorer
from connective.inference.versions.registry import COMPACT, Registry
from connective.inference.versions.version import Version
from connective.inventories.asking import USUAL, Asking, Prior
from connective.inventories.candidates import Candidates, candidates_under, inventory_of
from connective.inventories.inventory import (
    LINKS,
    NO_CONNECTIVE,
    Connective,
    Inventory,
    InventoryName,
    shipped_inventory,
)
from connective.inventories.inventory_file import InventoryFile
from connective.inventories.links import Links, link_inventory
from connective.pairs.one_sentence import take_off_link
from connective.pairs.pair import Pair, take_off_opening
from connective.runtime.settings import Settings

_log = logging.getLogger(__name__)
_SORTED_TOGETHER = 2048  # pairs of a stream that are batched by length at a time


class Predictor:
    def __init__(
        self,
        name: str,
        version: Version,
        encoder: Encoder,
        settings: Settings,
        inventory_file: InventoryFile | None = None,
        plain_vectors: PairVectors | None = None,
    ) -> None:
        self.name = name
        self.version = version
        self.encoder = encoder
        self.settings = settings
        self._inventory_file = inventory_file or InventoryFile(settings)
        self.stamp = Registry(settings).stamp_of(name)
        self._plain_vectors = plain_vectors or PairVectors(encoder, settings)
        self.scheme = SCHEMES[type(version.inventory)](version, encoder, self._plain_vectors)
        self.vectors = self.scheme.vectors
        self._scorers = lru_cache(4)(lambda _own, more: self.scorer_from(version.head, more))

    @classmethod
    def load(
        cls,
        model: str | Path | None = None,
        *,
        precision: Precision = "auto",
        template: Template | None = None,
        project: str | None = None,
        settings: Settings | None = None,
        inventory_file: InventoryFile | None = None,
        reuse: "Predictor | None" = None,
    ) -> "Predictor":
        """Load a version, a folder or a hub model; by default the live version.

        Where the live version's base can't be downloaded, `compact` stands in for it.
        `reuse` lends its encoder if that is the same one, as it is from one Retrain to the next.
        """
        settings = settings or Settings()
        settings = settings.of_project(project) if project else settings
        settings.check_project()
        registry, inventory_file = Registry(settings), inventory_file or InventoryFile(settings)
        name = str(model or registry.live())
        labels = inventory_file.current()
        version = SCHEMES[type(labels)].adopt(_version_named(name, registry, template), labels)
        if reuse is not None and reuse._has_encoder_of(version, precision):
            if reuse.settings == settings:
                return reuse.with_version(name, version)
            return cls(name, version, reuse.encoder, settings, inventory_file)
        try:
            encoder = load_encoder(version.spec, precision, version.adapter, settings.device)
        except DownloadError as error:
            if model:
                raise
            _log.warning("%s\nThe weaker model %s answers instead.", error, COMPACT)
            return cls.load(
                COMPACT,
                precision=precision,
                template=template,
                settings=settings,
                inventory_file=inventory_file,
            )
        return cls(name, version, encoder, settings, inventory_file)

    def with_version(self, name: str, version: Version) -> "Predictor":
        """Another version on this very encoder."""
        return Predictor(
            name, version, self.encoder, self.settings, self._inventory_file, self._plain_vectors
        )

    @cached_property
    def for_links(self) -> "Predictor":
        """What answers for one sentence, on this very encoder.

        A version with no head for links borrows that of a shipped model on the same encoder. If
        there is none, the language model answers as it comes.
        """
        version = self.version
        if isinstance(version.inventory, Links):
            return self
        if not version.links:
            alike = (each.links for each in version.shipped_alike())
            untuned = Version(version.spec, link_inventory())
            version = version.with_links(next(filter(None, alike), untuned))
        assert version.links
        return self.with_version(self.name, version.links)

    def for_pair(self, pair: Pair, asking: Asking = USUAL) -> "Predictor":
        """Itself or `for_links`. A project with labels of its own has no links."""
        wants_a_link = pair.is_one_sentence or asking.inventory == LINKS
        return self.for_links if wants_a_link and self.version.inventory.has_links else self

    def can_lend_encoder_to(self, name: str, settings: Settings) -> bool:
        version = _version_named(name, Registry(settings), None)
        return self._has_encoder_of(version, self.encoder.precision)

    def _has_encoder_of(self, version: Version, precision: Precision) -> bool:
        return (
            any(map(version.spec.is_same_as, (self.version.spec, self.encoder.spec)))
            and precision == self.encoder.precision
            and version.has_adapter_of(self.version)
        )

    def predict(
        self,
        first: str,
        second: str = "",
        inventory: InventoryName = USUAL.inventory,
        prior: Prior = USUAL.prior,
        candidates: Candidates = None,
    ) -> Prediction:
        """`first` may be a whole exercise, with its blanks and its options."""
        words = candidates_under(self.scorer().inventory, candidates)
        return next(self.ask([typed_pair(first, second, words)], Asking(inventory, prior)))

    def predict_many(
        self,
        pairs: Iterable[Pair],
        inventory: InventoryName = USUAL.inventory,
        prior: Prior = USUAL.prior,
        on_progress: OnProgress | None = None,
        candidates: Candidates = None,
    ) -> Iterator[Prediction]:
        asking = Asking.checked(self.scorer().inventory, inventory, prior, candidates)
        return self.ask(pairs, asking, on_progress)

    def ask(
        self, pairs: Iterable[Pair], asking: Asking = USUAL, on_progress: OnProgress | None = None
    ) -> Iterator[Prediction]:
        """Stream predictions in the order of `pairs`. A pair's own candidates come first.

        One with an empty `second` is an exercise.
        """
        for is_exercise, run in groupby(pairs, lambda pair: not pair.second):
            if not is_exercise:
                yield from self._ask_pairs(run, asking, on_progress)
                continue
            for exercise in run:
                yield self._ask_exercise(exercise, asking)
                if on_progress:
                    on_progress(1)

    def _ask_exercise(self, exercise: Pair, asking: Asking) -> Prediction:
        """The answer for its first blank, which holds those for all if it has several."""
        questions = questions_in(exercise, asking.candidates)
        first, *others = answers = [self._ask_question(each, asking) for each in questions]
        carried = {key: value for key, value in exercise.extra.items() if key != "candidates"}
        pair = replace(first.pair, connective=exercise.connective, extra=carried | first.pair.extra)
        return replace(first, pair=pair, blanks=tuple(answers) if others else ())

    def _ask_question(self, question: Question, asking: Asking) -> Prediction:
        pair, options, known = question.pair, question.options, self.scorer().inventory
        if question.is_inside:
            shares = self._likelihood.probabilities(question.context, pair.second, options)
            ranked = sorted(zip(options, shares.tolist(), strict=True), key=lambda each: -each[1])
            offered = inventory_of(options, shipped_inventory())
            answer = Prediction(pair, dict(ranked), offered, self.name, is_inside=True)
        else:
            pair, written = _without_opening(pair, known)
            vectors, [was_cut] = self.vectors.read([Pair(question.context, pair.second)], None)
            [answer] = self.answer([pair], vectors, asking.about(options))
            answer = replace(answer, written=written, was_cut=was_cut)
        return replace(answer, blank=question.label, earlier=question.earlier)

    @cached_property
    def _likelihood(self) -> PseudoLikelihood:
        return PseudoLikelihood(self.encoder)

    def _ask_pairs(
        self, pairs: Iterable[Pair], asking: Asking, on_progress: OnProgress | None
    ) -> Iterator[Prediction]:
        """A pair that is marked as one sentence gets a link, whatever the inventory."""
        for predictor, run in groupby(pairs, lambda pair: self.for_pair(pair, asking)):
            known = self.scorer().inventory
            stream = (_without_opening(pair, known) for pair in run)
            if isinstance(predictor.version.inventory, Links):
                stream = (take_off_link(pair.as_one_sentence()) for pair, _ in stream)
            yield from predictor._answers(stream, asking, on_progress)

    def _answers(
        self,
        stream: Iterator[tuple[Pair, str | None]],
        asking: Asking,
        on_progress: OnProgress | None,
    ) -> Iterator[Prediction]:
        """For pairs that each come with the word that was taken off them."""
        while chunk := list(islice(stream, _SORTED_TOGETHER)):
            bare = [pair for pair, _ in chunk]
            vectors, were_cut = self.vectors.read(bare, on_progress)
            asked = [asking.about(pair.candidates) for pair in bare]
            for alike, run in groupby(range(len(bare)), asked.__getitem__):
                rows = list(run)
                answers = self.answer([bare[row] for row in rows], vectors[rows], alike)
                for row, answer in zip(rows, answers, strict=True):
                    yield replace(answer, written=chunk[row][1], was_cut=were_cut[row])

    def answer(
        self, pairs: Sequence[Pair], vectors: Tensor, asking: Asking = USUAL, recall: bool = True
    ) -> Iterator[Prediction]:
        """For pairs that are encoded already: the head's answer, mixed with any label recalled."""
        scorer, offered = self.choice(asking)
        general = scorer.probabilities(vectors, offered, asking.prior, pairs)
        if not general.isfinite().all():
            raise TsunagiError(
                f"The model {self.name} is damaged: its answers are not numbers.",
                f"モデル {self.name} は壊れています。答えが数値になりません。",
            )
        recalled = torch.zeros(len(pairs), len(scorer.head.words), dtype=general.dtype)
        if recall and (memory := self.version.memory):
            standardised, answers = scorer.head.standardise(vectors), scorer.answers(vectors)
            labels = torch.from_numpy(memory.recall(pairs, standardised, answers, scorer.relations))
            recalled[:, : labels.shape[1]] = labels
        among = recalled[:, scorer.head.indices(offered.words)]
        mixed = among + (1 - among.sum(1, keepdim=True)) * general
        ranked = mixed.sort(dim=1, descending=True, stable=True)
        nones = self.scorer().no_connective(vectors)
        for row, (pair, none) in enumerate(zip(pairs, nones, strict=True)):
            if none is not None:
                labelled = recalled[row, scorer.head.words.index(NO_CONNECTIVE)]
                none = float(labelled + (1 - recalled[row].sum()) * none)
            words = [offered.words[column] for column in ranked.indices[row].tolist()]
            probabilities = dict(zip(words, ranked.values[row].tolist(), strict=True))
            is_recalled = bool(among[row].sum() > 0.5)
            yield Prediction(pair, probabilities, offered, self.name, none, recalled=is_recalled)

    def choice(self, asking: Asking) -> tuple[Scorer, Inventory]:
        """The words to choose among, and a scorer that covers them."""
        scorer = self.scorer()
        if not (asking.candidates and scorer.inventory.takes_candidates):
            return scorer, scorer.inventory.select(asking.inventory)
        offered = inventory_of(asking.candidates, scorer.inventory)
        if NO_CONNECTIVE in offered and NO_CONNECTIVE not in scorer.head.words:
            raise TsunagiError(
                f"{self.name} can't score {NO_CONNECTIVE}.",
                f"{self.name} は「{NO_CONNECTIVE}」を候補にできません。",
            )
        return self.scorer([c for c in offered if c.word not in scorer.head.words]), offered

    @property
    def probe_vectors(self) -> Tensor:
        return self.scheme.probe_vectors

    def scorer(self, more: Sequence[Connective] = ()) -> Scorer:
        """The version's scorer, with the user's own connectives as they stand now, and `more`."""
        return self._scorers(self._inventory_file.current(), tuple(more))

    def scorer_from(self, head: Head | None, more: Sequence[Connective] = ()) -> Scorer:
        return self.scheme.scorer(self._inventory_file.current(), head, more)


def _version_named(name: str, registry: Registry, template: Template | None) -> Version:
    if folder := registry.folder_of(name):
        version = Version.load(folder)
        if template not in (None, version.spec.template):
            raise TsunagiError(
                f"{name} was tuned on the {version.spec.template} template. "
                "Use --template with --model untuned or a plain masked language model."
            )
        return version
    return Version(EncoderSpec(*registry.base_of(name), template or "running"), shipped_inventory())


def _without_opening(pair: Pair, inventory: Inventory) -> tuple[Pair, str | None]:
    second, written = take_off_opening(pair.second, inventory)
    if written is None:
        return pair, None
    return replace(pair, second=second, extra={"typed": pair.second} | pair.extra), written
