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
from connective.exercises.reading import asked_pair
from connective.inference.encoders.base import Encoder, OnProgress, Precision
from connective.inference.encoders.loading import load_encoder
from connective.inference.encoders.spec import EncoderSpec
from connective.inference.encoders.templates import Template
from connective.inference.head import Head, untuned_head, with_words
from connective.inference.label_scorer import label_scorer
from connective.inference.label_vectors import CODE_WIDTH, LabelVectors
from connective.inference.lexicon import Lexicon
from connective.inference.pair_vectors import PairVectors
from connective.inference.probes import probe_pairs
from connective.inference.result import Prediction
from connective.inference.scorer import Scorer
from connective.inference.versions.registry import COMPACT, Registry
from connective.inference.versions.version import Version
from connective.inventories.candidates import Candidates, candidates_under, inventory_of
from connective.inventories.inventory import (
    NO_CONNECTIVE,
    Connective,
    Inventory,
    InventoryName,
    Prior,
    shipped_inventory,
)
from connective.inventories.inventory_file import InventoryFile
from connective.inventories.label_sets import LabelSet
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
    ) -> None:
        self.name = name
        self.version = version
        self.encoder = encoder
        self.settings = settings
        self._inventory_file = inventory_file or InventoryFile(settings)
        self.stamp = Registry(settings).stamp_of(name)
        self.vectors = (
            LabelVectors(encoder, settings, version.source.inventory)
            if version.source
            else PairVectors(encoder, settings)
        )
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
        version = _version_named(name, registry, template)
        if (labels := inventory_file.current()).is_label_set and version.source is None:
            version = Version(
                version.spec,
                labels,
                adapter=version.adapter,
                source=version,
                training=version.all_training,
            )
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
        predictor = Predictor(name, version, self.encoder, self.settings, self._inventory_file)
        if not (version.source or self.version.source):
            predictor.vectors = self.vectors
        return predictor

    def can_lend_encoder_to(self, name: str, settings: Settings) -> bool:
        version = _version_named(name, Registry(settings), None)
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
        self,
        first: str,
        second: str = "",
        inventory: InventoryName = "extended",
        prior: Prior = "tempered",
        candidates: Candidates = None,
    ) -> Prediction:
        """`first` may be a whole exercise, with its blank and its options."""
        words = candidates_under(self.scorer().inventory, candidates)
        return next(self.predict_many([asked_pair(first, second, words)], inventory, prior))

    def predict_many(
        self,
        pairs: Iterable[Pair],
        inventory: InventoryName = "extended",
        prior: Prior = "tempered",
        on_progress: OnProgress | None = None,
        candidates: Candidates = None,
    ) -> Iterator[Prediction]:
        """Stream predictions in the order of `pairs`. A pair's own candidates come first."""
        known = self.scorer().inventory
        for_all = candidates_under(known, candidates)
        stream = (_without_opening(pair, known) for pair in pairs)
        while chunk := list(islice(stream, _SORTED_TOGETHER)):
            bare = [pair for pair, _ in chunk]
            inputs = [self.encoder.layout.lay_out(pair.first, pair.second) for pair in bare]
            vectors = (
                self.vectors.of(bare, on_progress)
                if known.is_label_set
                else self.vectors.of_inputs(inputs, on_progress)
            )
            asked = [pair.candidates or for_all for pair in bare]
            for words, run in groupby(range(len(bare)), asked.__getitem__):
                rows = list(run)
                answers = self.answer(
                    [bare[r] for r in rows], vectors[rows], inventory, prior, words
                )
                for row, answer in zip(rows, answers, strict=True):
                    yield replace(answer, written=chunk[row][1], was_cut=inputs[row].was_cut)

    def answer(
        self,
        pairs: Sequence[Pair],
        vectors: Tensor,
        inventory: InventoryName = "extended",
        prior: Prior = "tempered",
        candidates: Sequence[str] = (),
        recall: bool = True,
    ) -> Iterator[Prediction]:
        """For pairs that are encoded already: the head's answer, mixed with any label recalled."""
        scorer, offered = self.choice(inventory, candidates)
        prior = "balanced" if candidates else prior
        general = scorer.probabilities(vectors, offered, prior, pairs)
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

    def choice(
        self, inventory: InventoryName, candidates: Sequence[str] = ()
    ) -> tuple[Scorer, Inventory]:
        """The words to choose among, and a scorer that covers them."""
        scorer = self.scorer()
        if not candidates or scorer.inventory.is_label_set:
            return scorer, scorer.inventory.select(inventory)
        offered = inventory_of(candidates, scorer.inventory)
        if NO_CONNECTIVE in offered and NO_CONNECTIVE not in scorer.head.words:
            raise TsunagiError(
                f"{self.name} can't score {NO_CONNECTIVE}.",
                f"{self.name} は「{NO_CONNECTIVE}」を候補にできません。",
            )
        return self.scorer([c for c in offered if c.word not in scorer.head.words]), offered

    @cached_property
    def probe_vectors(self) -> Tensor:
        is_exact = self.encoder.precision == "fp32"  # kept vectors are rounded
        return (self.vectors.of if is_exact else self.vectors.kept)(probe_pairs())

    @property
    def _reference(self) -> Tensor:
        """The probe pairs' vectors as a head for connectives reads them."""
        return self.probe_vectors[:, :-CODE_WIDTH] if self.version.source else self.probe_vectors

    def scorer(self, more: Sequence[Connective] = ()) -> Scorer:
        """The version's scorer, with the user's own connectives as they stand now, and `more`."""
        return self._scorers(self._inventory_file.current(), tuple(more))

    def scorer_from(self, head: Head | None, more: Sequence[Connective] = ()) -> Scorer:
        current, version = self._inventory_file.current(), self.version
        if not (version.source and isinstance(version.inventory, LabelSet)):
            return self._connective_scorer(version, head, [*current.own, *more])
        labels = current if isinstance(current, LabelSet) else version.inventory
        listed = {
            word: None
            for c in (*version.inventory.classes, *labels.classes)
            for word in c.connectives
        }
        unknown = [w for w in listed if w != NO_CONNECTIVE and w not in version.source.inventory]
        source = self._connective_scorer(
            version.source, version.source.head, list(inventory_of(unknown, shipped_inventory()))
        )
        return label_scorer(source, labels, version.inventory, head)

    def _connective_scorer(
        self, version: Version, head: Head | None, more: Sequence[Connective]
    ) -> Scorer:
        inventory = Inventory({c.word: c for c in (*version.inventory, *more)}.values())
        if head is None:
            words = version.inventory.words
            head = untuned_head(words, Lexicon(self.encoder, words), self._reference)
        added = [word for word in inventory.words if word not in head.words]
        lexicon = Lexicon(self.encoder, [*head.words, *added])
        if added:
            head = with_words(head, added, inventory, lexicon, self._reference)
        return Scorer(inventory, head, lexicon)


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
