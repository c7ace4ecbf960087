"""Build a shippable model on any base: a head alone, adapters as well, or every layer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from torch import Tensor

from connective.errors import TsunagiError
from connective.inference.encoders.base import Encoder
from connective.inference.encoders.devices import best_device
from connective.inference.encoders.loading import load_encoder
from connective.inference.encoders.spec import EncoderSpec
from connective.inference.encoders.templates import ModelInput
from connective.inference.encoders.transformers_encoder import TransformersEncoder
from connective.inference.head import Head, untuned_head, with_words
from connective.inference.lexicon import Lexicon
from connective.inference.predictor import Predictor
from connective.inference.scorer import Scorer
from connective.inference.versions.notes import Built
from connective.inference.versions.version import Version
from connective.inventories.asking import USUAL
from connective.inventories.inventory import NO_CONNECTIVE
from connective.pairs.pair import Pair
from pretrain.building.bundling import copy_with_head, save_over_base, unfreeze
from pretrain.building.calibration import calibrate
from pretrain.building.restoring import Restoring
from pretrain.building.training_data import TrainingData
from pretrain.building.vector_cache import cached_vectors
from pretrain.training.head_fitting import HeadChange, fit_head
from pretrain.training.lora import add_adapters, stored_adapters
from pretrain.training.stages import OnStage, Stage
from pretrain.training.targets import targets_of
from pretrain.training.tuning import TuningPlan, tune

_SENTENCE_TOKENS = 56  # few sentences are longer, and those few would cost a third of the time
_REFERENCE_PAIRS = 1024
_PRIOR_STDS = (0.2, 0.4, 0.8)
_HEAD_STEPS = 400
_EVERYDAY_REPEATS = 4
_EVERYDAY_ALSO_FITS = 0.6  # beside 1 for the best choice
_PAIRS_TO_TRUST = 30
_NEW_SHARE = 0.65  # a mix of the earlier head and the new one beats both (WiSE-FT)
_TEACHER_SHARE = 0.75
_GROUP_WEIGHT = 0.5
_ADAPTER_RATE = 5e-4
_WHOLE_RATE_TIMES_WIDTH = 0.25
_GOING_ON = 0.3  # the share of the usual rates for a model that is tuned already


def _spec_of(origin: Version, frozen: bool) -> EncoderSpec:
    """Which layers the head reads. A frozen encoder can't move a cue up to its last layer."""
    if origin.head:
        return origin.spec
    depth = TransformersEncoder(origin.spec).model.config.num_hidden_layers
    at_mask, averaged = ((4, 5, 6, 7, 8), (4, 6, 8)) if frozen else ((6, 8), (6,))  # in eighths
    mask_layers, mean_layers = (sorted({depth * n // 8 for n in ns}) for ns in (at_mask, averaged))
    return replace(origin.spec, mask_layers=mask_layers, mean_layers=mean_layers)


@dataclass(frozen=True)
class Examples:
    pairs: list[Pair]
    targets: Tensor  # [pairs, words]
    log_prior: Tensor  # [pairs, words]

    def __add__(self, other: "Examples") -> "Examples":
        return Examples(
            self.pairs + other.pairs,
            torch.cat([self.targets, other.targets]),
            torch.cat([self.log_prior, other.log_prior]),
        )


@dataclass(frozen=True)
class Builder:
    """Each way of building goes on from an `origin`, with any head and adapters that it has."""

    data: TrainingData
    work: Path  # vectors and checkpoints, from which an interrupted build resumes
    on_stage: OnStage
    device: str = "auto"

    def frozen(self, origin: Version) -> Version:
        """A head alone. Held-out pairs choose how far it may stray from where it starts."""
        encoder = load_encoder(_spec_of(origin, frozen=True), "auto", origin.adapter, self.device)
        vectors = self._vectors(encoder, self.data.train, "training")
        even = self._vectors(encoder, self.data.even, "held out")
        start = self._start(encoder, origin, vectors[:: 1 + len(vectors) // _REFERENCE_PAIRS])
        examples = self._with_everyday(self.labelled(), start)
        if everyday := examples.pairs[len(vectors) :]:
            vectors = torch.cat([vectors, self._vectors(encoder, everyday, "everyday")])
        targets, log_prior = examples.targets, examples.log_prior
        # A word that was seen a few times has noisy scores, and would crowd the likely ones out.
        seen = targets.sum(0)
        caution = ((seen + 1) / (seen + _PAIRS_TO_TRUST)).log()

        def fit(prior_std: float) -> Scorer:
            head = fit_head(
                start,
                vectors,
                targets,
                log_prior,
                prior_std=prior_std,
                steps=_HEAD_STEPS,
                on_step=lambda done, steps, _: self.on_stage(
                    Stage.TRAINING, done, steps, f"the head, with a prior of {prior_std}"
                ),
            )
            if origin.head:
                head = start.head.towards(head, _NEW_SHARE)
            return replace(start, head=replace(head, bias=head.bias + caution))

        best = min(map(fit, _PRIOR_STDS), key=lambda s: _log_loss(s, even, self.data.even))
        return self._recorded(self._calibrated(encoder, best, origin.adapter), origin, examples)

    def adapted(
        self, origin: Version, examples: Examples, epochs: int, rate: float | None = None
    ) -> Version:
        """Adapters and a head."""
        spec, device = _spec_of(origin, frozen=False), best_device(self.device)
        encoder = TransformersEncoder(spec, adapter=origin.adapter, device=device)
        change = self._first_change(encoder, origin)
        if origin.adapter:  # they were folded into its weights, and must now be apart
            encoder = TransformersEncoder(spec, device=device)
        add_adapters(encoder.model, origin.adapter)
        plan = self._plan(encoder, change, examples, rate or _ADAPTER_RATE, epochs)
        self._tune(encoder, change, replace(plan, group_weight=_GROUP_WEIGHT * bool(origin.head)))
        version = self._finished(encoder.spec, change, stored_adapters(encoder.model))
        version = self._recorded(version, origin, examples)
        return version.noting(epochs=epochs)

    def whole(
        self,
        origin: Version,
        examples: Examples,
        epochs: int,
        rate: float | None = None,
        mask_rate: float = 0.0,
    ) -> Version:
        """A small model with all its layers tuned.

        With a `mask_rate` it is pretrained further in the same steps: its embeddings learn too, and
        its layers move by Muon.
        """
        folder = (self.work / "tuning-encoder").resolve()
        copy_with_head(origin, folder)
        copy = replace(origin, spec=replace(origin.spec, base=str(folder), revision=None))
        spec = replace(_spec_of(copy, frozen=False), bundled=True)
        encoder = TransformersEncoder(spec, "fp32", device=best_device(self.device))
        change = self._first_change(encoder, origin)
        unfreeze(encoder, Lexicon(encoder, self._words), embeddings_too=mask_rate > 0)
        usual = _WHOLE_RATE_TIMES_WIDTH / encoder.model.config.hidden_size
        gently = _GOING_ON if origin.head else 1
        plan = self._plan(encoder, change, examples, rate or usual * gently, epochs)
        if mask_rate:
            plan = replace(plan, muon=True, reading=Restoring(mask_rate))
        self._tune(encoder, change, replace(plan, head_rate=plan.head_rate * gently))
        save_over_base(encoder)
        version = self._recorded(self._finished(encoder.spec, change, {}), origin, examples)
        return version.noting(epochs=epochs)

    def labelled(self) -> Examples:
        pairs, words = self.data.train, self._words
        return Examples(pairs, _labels(pairs, words), self.data.log_prior(pairs, words))

    def ask(self, teacher: Predictor, pairs: list[Pair], share: float = _TEACHER_SHARE) -> Examples:
        """The pairs, each with that `share` of the teacher's answer mixed into its label."""
        scorer, words = teacher.scorer(), self._words
        if unknown := [word for word in words if word not in scorer.head.words]:
            raise TsunagiError(f"{teacher.name} can't teach: it has no answer for {unknown[0]}.")
        vectors = self._vectors(teacher.encoder, pairs, "for the teacher")
        log_prior = self.data.log_prior(pairs, words)
        answers = (scorer.scores(vectors)[:, scorer.head.indices(words)] + log_prior).softmax(1)
        targets = answers if share == 1 else _labels(pairs, words).lerp(answers, share)
        return Examples(pairs, targets, log_prior)

    @property
    def _words(self) -> list[str]:
        return list(self.data.frequency)

    def _with_everyday(self, examples: Examples, start: Scorer) -> Examples:
        """These say what should be on top, so they train under the prior that users see."""
        if not (labels := self.data.everyday * _EVERYDAY_REPEATS):
            return examples
        pairs = [label.pair for label in labels]
        tempered = torch.full((len(pairs), len(self._words)), -torch.inf)
        of_words = start.log_prior(start.inventory, USUAL.prior, pairs).float()
        tempered[:, start.head.indices(start.inventory.words)] = of_words
        return examples + Examples(
            pairs, targets_of(labels, self._words, _EVERYDAY_ALSO_FITS), tempered
        )

    def _first_change(self, encoder: TransformersEncoder, origin: Version) -> HeadChange:
        reference = self.data.train[:: 1 + len(self.data.train) // _REFERENCE_PAIRS]
        vectors = self._vectors(encoder, reference, "reference")
        return HeadChange(self._start(encoder, origin, vectors), vectors)

    def _start(self, encoder: Encoder, origin: Version, reference: Tensor) -> Scorer:
        if origin.head:
            return self._grown(encoder, origin.head, reference)
        return self._untuned(encoder, reference)

    def _plan(
        self,
        encoder: TransformersEncoder,
        change: HeadChange,
        examples: Examples,
        rate: float,
        epochs: int,
    ) -> TuningPlan:
        examples = self._with_everyday(examples, change.start)
        inputs = _inputs(encoder, examples.pairs)
        return TuningPlan(inputs, examples.targets, examples.log_prior, rate, epochs, _GROUP_WEIGHT)

    def _tune(self, encoder: TransformersEncoder, change: HeadChange, plan: TuningPlan) -> None:
        tune(
            encoder, change, plan, self.work, lambda n, of, _: self.on_stage(Stage.TRAINING, n, of)
        )

    def _finished(
        self, spec: EncoderSpec, change: HeadChange, adapter: dict[str, Tensor]
    ) -> Version:
        """Calibrated on the encoder that users will run, with its weights as they are stored."""
        scorer = replace(change.start, head=change.finished())
        return self._calibrated(load_encoder(spec, "auto", adapter, self.device), scorer, adapter)

    def _recorded(self, version: Version, origin: Version, examples: Examples) -> Version:
        """The held-out pairs count too, since settings and the calibration were fitted to them."""
        data, everyday = self.data, (label.pair for label in self.data.everyday)
        pairs = *examples.pairs, *everyday, *data.even, *data.natural
        return replace(version, training=origin.all_training.with_pairs(p.key for p in pairs))

    def _vectors(self, encoder: Encoder, pairs: Sequence[Pair], subject: str) -> Tensor:
        done = 0

        def advance(more: int) -> None:
            nonlocal done
            done += more
            self.on_stage(Stage.ENCODING, done, len(pairs), subject)

        return cached_vectors(encoder, _inputs(encoder, pairs), self.work, advance)

    def _untuned(self, encoder: Encoder, reference: Tensor) -> Scorer:
        words = self._words
        lexicon = Lexicon(encoder, words)
        head = untuned_head(words, lexicon, reference)
        # The language model has no token for "nothing goes here", so that row starts blank.
        is_word = torch.tensor([word != NO_CONNECTIVE for word in words])
        typical = head.scores(reference, lexicon.scores(reference)).mean()
        head = replace(
            head,
            trust=head.trust * is_word,
            bias=head.bias.where(is_word, typical),
            frequency=torch.tensor(list(self.data.frequency.values())),
        )
        return Scorer(self.data.inventory, head, lexicon)

    def _grown(self, encoder: Encoder, head: Head, reference: Tensor) -> Scorer:
        """`head` with a row for just the data's words, and with the data's frequencies."""
        added = [word for word in self.data.inventory.words if word not in head.words]
        if added:
            lexicon = Lexicon(encoder, [*head.words, *added])
            head = with_words(head, added, self.data.inventory, lexicon, reference)
        if unknown := [word for word in self._words if word not in head.words]:
            raise TsunagiError(f"The head to start from has no {unknown[0]}. Leave out --corpus.")
        rows = head.indices(self._words)
        head = replace(
            head,
            words=self._words,
            trust=head.trust[rows],
            weight=head.weight[rows],
            bias=head.bias[rows],
            frequency=torch.tensor(list(self.data.frequency.values())),
        )
        return Scorer(self.data.inventory, head, Lexicon(encoder, head.words))

    def _calibrated(self, encoder: Encoder, scorer: Scorer, adapter: dict[str, Tensor]) -> Version:
        head, temperature = scorer.head, 1.0
        if self.data.natural:
            natural = self._vectors(encoder, self.data.natural, "calibration")
            head, temperature = calibrate(scorer, natural, self.data.natural)
        notes = Built(training_pairs=len(self.data.train), temperature=temperature)
        return Version(encoder.spec, scorer.inventory, head, adapter, notes=notes)


def _inputs(encoder: Encoder, pairs: Sequence[Pair]) -> list[ModelInput]:
    return [encoder.layout.lay_out(pair.first, pair.second, _SENTENCE_TOKENS) for pair in pairs]


def _labels(pairs: Sequence[Pair], words: list[str]) -> Tensor:
    columns = torch.tensor([words.index(str(pair.connective)) for pair in pairs])
    return torch.nn.functional.one_hot(columns, len(words)).float()


def _log_loss(scorer: Scorer, vectors: Tensor, pairs: Sequence[Pair]) -> float:
    """Over the paper's 21, on the pairs that have one of them."""
    paper = scorer.inventory.select("paper")
    rows = [row for row, pair in enumerate(pairs) if pair.connective in paper]
    columns = [paper.words.index(str(pairs[row].connective)) for row in rows]
    return -float(scorer.probabilities(vectors, paper, "balanced")[rows, columns].log().mean())
