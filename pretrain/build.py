"""Build a shippable model on any base: a head on the frozen encoder, or adapters as well."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from torch import Tensor

from connective.encoder import Encoder, EncoderSpec
from connective.errors import TsunagiError
from connective.head import Head, untuned_head
from connective.inventory import NO_CONNECTIVE, shipped_inventory
from connective.lexicon import Lexicon
from connective.pairs import Pair, digest
from connective.predictor import Predictor, Scorer
from connective.templates import ModelInput
from connective.version import Version
from pretrain.calibration import calibrate
from pretrain.head_fitting import HeadChange, fit_head
from pretrain.lora import tune_with_adapters
from pretrain.training_data import TrainingData
from pretrain.vector_cache import cached_vectors

OnStage = Callable[[str, int, int], None]  # a stage's name, how much of it is done, out of what

_SENTENCE_TOKENS = 56  # few sentences are longer, and those few would cost a third of the time
_REFERENCE_PAIRS = 1024
_LEEWAYS = (0.3, 0.6, 1.2)
_HEAD_STEPS = 400
_TEACHER_SHARE = 0.6


def spec_for(base: str, frozen: bool) -> EncoderSpec:
    """Which layers the head reads. A frozen encoder can't move a cue up to its last layer."""
    depth = Encoder(EncoderSpec(base)).model.config.num_hidden_layers
    at_mask, averaged = ((4, 5, 6, 7, 8), (4, 6, 8)) if frozen else ((6, 8), (6,))  # in eighths
    layers = (sorted({depth * eighths // 8 for eighths in part}) for part in (at_mask, averaged))
    return EncoderSpec(base, None, "running", *layers)


@dataclass(frozen=True)
class Builder:
    data: TrainingData
    work: Path  # vectors and checkpoints, from which an interrupted build resumes
    on_stage: OnStage

    def frozen(self, spec: EncoderSpec) -> Version:
        """A head alone. Held-out pairs choose how far it may stray from the language model."""
        encoder = Encoder(spec)
        vectors = self._vectors(encoder, self.data.train, "Encoding the training pairs")
        even = self._vectors(encoder, self.data.even, "Encoding the held-out pairs")
        start = self._untuned(encoder, vectors[:: 1 + len(vectors) // _REFERENCE_PAIRS])
        targets = self._labels(start.head)
        log_prior = self.data.log_prior(self.data.train, start.head.words)

        def fit(leeway: float) -> Scorer:
            head = fit_head(
                start,
                vectors,
                targets,
                log_prior,
                leeway=leeway,
                steps=_HEAD_STEPS,
                on_step=lambda done, steps, _: self.on_stage(
                    f"Fitting, leeway {leeway}", done, steps
                ),
            )
            return replace(start, head=head)

        best = min(map(fit, _LEEWAYS), key=lambda s: _log_loss(s, even, self.data.even))
        natural = self._vectors(encoder, self.data.natural, "Encoding the calibration pairs")
        return self._version(encoder, best, natural, {})

    def adapted(self, spec: EncoderSpec, epochs: int, teacher: str | None = None) -> Version:
        """Adapters and a head, trained on the labels mixed with the teacher's answers."""
        words = list(self.data.frequency)
        log_prior = self.data.log_prior(self.data.train, words)
        taught = None if teacher is None else self._answers_of(teacher, words, log_prior)
        encoder = Encoder(spec)
        reference = self.data.train[:: 1 + len(self.data.train) // _REFERENCE_PAIRS]
        vectors = self._vectors(encoder, reference, "Encoding the reference pairs")
        change = HeadChange(self._untuned(encoder, vectors), vectors)
        targets = self._labels(change.start.head)
        if taught is not None:
            targets = targets.lerp(taught, _TEACHER_SHARE)
        inputs = _inputs(encoder, self.data.train)
        adapter = tune_with_adapters(
            encoder,
            change,
            inputs,
            targets,
            log_prior,
            epochs=epochs,
            checkpoint=self.work / f"adapters-{digest(f'{spec}{epochs}{teacher}{inputs}'):016x}.pt",
            on_step=lambda done, steps, _: self.on_stage("Tuning the adapters", done, steps),
        )
        # Calibrate the encoder that users will run: merged, with the adapters as they are stored.
        merged = Encoder(encoder.spec, adapter=adapter)
        self.on_stage("Calibrating", 0, 1)
        natural = merged.vectors(_inputs(merged, self.data.natural))
        self.on_stage("Calibrating", 1, 1)
        version = self._version(
            merged, replace(change.start, head=change.finished()), natural, adapter
        )
        return replace(version, notes=version.notes | {"epochs": epochs, "teacher": teacher})

    def _answers_of(self, teacher: str, words: list[str], log_prior: Tensor) -> Tensor:
        predictor = Predictor.load(teacher)
        scorer = predictor.scorer()
        if not set(words) <= set(scorer.head.words) or predictor.version.adapter:
            raise TsunagiError(
                f"{teacher} can't teach: build it with --epochs 0 on the same corpus."
            )
        vectors = self._vectors(predictor.encoder, self.data.train, "Asking the teacher")
        return (scorer.scores(vectors)[:, scorer.head.indices(words)] + log_prior).softmax(1)

    def _vectors(self, encoder: Encoder, pairs: Sequence[Pair], stage: str) -> Tensor:
        done = 0

        def advance(more: int) -> None:
            nonlocal done
            done += more
            self.on_stage(stage, done, len(pairs))

        return cached_vectors(encoder, _inputs(encoder, pairs), self.work, advance)

    def _untuned(self, encoder: Encoder, reference: Tensor) -> Scorer:
        words = list(self.data.frequency)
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
        return Scorer(shipped_inventory(), head, lexicon)

    def _labels(self, head: Head) -> Tensor:
        columns = head.indices([str(pair.connective) for pair in self.data.train])
        return torch.nn.functional.one_hot(columns, len(head.words)).float()

    def _version(
        self, encoder: Encoder, scorer: Scorer, natural: Tensor, adapter: dict[str, Tensor]
    ) -> Version:
        head, temperature = calibrate(scorer, natural, self.data.natural)
        notes = {"training_pairs": len(self.data.train), "temperature": temperature}
        return Version(encoder.spec, scorer.inventory, head, adapter, notes=notes)


def _inputs(encoder: Encoder, pairs: Sequence[Pair]) -> list[ModelInput]:
    return [encoder.layout.lay_out(pair.first, pair.second, _SENTENCE_TOKENS) for pair in pairs]


def _log_loss(scorer: Scorer, vectors: Tensor, pairs: Sequence[Pair]) -> float:
    """Over the paper's 21, on the pairs that have one of them."""
    paper = scorer.inventory.select("paper")
    rows = [row for row, pair in enumerate(pairs) if pair.connective in paper]
    columns = [paper.words.index(str(pairs[row].connective)) for row in rows]
    return -float(scorer.probabilities(vectors, paper, "balanced")[rows, columns].log().mean())
