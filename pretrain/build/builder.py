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
from connective.inference.probes import probe_pairs
from connective.inference.scorer import Scorer
from connective.inference.versions.manifest import MANIFEST
from connective.inference.versions.version import Version
from connective.inventory import NO_CONNECTIVE
from connective.pairs import Pair, digest
from pretrain.build.bundling import copy_with_head, save_over_base, unfreeze
from pretrain.build.calibration import calibrate
from pretrain.build.training_data import TrainingData
from pretrain.build.vector_cache import cached_vectors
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


def spec_for(base: str, frozen: bool) -> EncoderSpec:
    """Which layers the head reads. A frozen encoder can't move a cue up to its last layer."""
    depth = TransformersEncoder(EncoderSpec(base)).model.config.num_hidden_layers
    at_mask, averaged = ((4, 5, 6, 7, 8), (4, 6, 8)) if frozen else ((6, 8), (6,))  # in eighths
    mask_layers, mean_layers = (sorted({depth * n // 8 for n in ns}) for ns in (at_mask, averaged))
    return EncoderSpec(base, None, "running", mask_layers, mean_layers)


@dataclass(frozen=True)
class Examples:
    pairs: list[Pair]
    targets: Tensor  # [pairs, words]


@dataclass(frozen=True)
class Builder:
    data: TrainingData
    work: Path  # vectors and checkpoints, from which an interrupted build resumes
    on_stage: OnStage
    device: str = "auto"

    def frozen(self, spec: EncoderSpec, earlier: Head | None = None) -> Version:
        """A head alone. Held-out pairs choose how far it may stray from where it starts.

        That is the language model's own opinion, or an `earlier` head on the same encoder.
        """
        encoder = load_encoder(spec, "auto", {}, self.device)
        vectors = self._vectors(encoder, self.data.train, "training")
        even = self._vectors(encoder, self.data.even, "held out")
        reference = vectors[:: 1 + len(vectors) // _REFERENCE_PAIRS]
        if earlier:
            start = self._grown(encoder, earlier, reference)
        else:
            start = self._untuned(encoder, reference)
        words = start.head.words
        targets = _labels(self.data.train, words)
        log_prior = self.data.log_prior(self.data.train, words)
        if labels := self.data.everyday * _EVERYDAY_REPEATS:
            # These say what should be on top, so they train under the prior that users see.
            pairs = [label.pair for label in labels]
            tempered = torch.full((len(pairs), len(words)), -torch.inf)
            of_words = start.log_prior(start.inventory, "tempered", pairs).float()
            tempered[:, start.head.indices(start.inventory.words)] = of_words
            vectors = torch.cat([vectors, self._vectors(encoder, pairs, "everyday")])
            targets = torch.cat([targets, targets_of(labels, words, _EVERYDAY_ALSO_FITS)])
            log_prior = torch.cat([log_prior, tempered])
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
            if earlier:
                head = start.head.towards(head, _NEW_SHARE)
            return replace(start, head=replace(head, bias=head.bias + caution))

        best = min(map(fit, _PRIOR_STDS), key=lambda s: _log_loss(s, even, self.data.even))
        return self._calibrated(encoder, best, {})

    def adapted(self, spec: EncoderSpec, epochs: int) -> Version:
        """Adapters and a head, trained on the labels."""
        folder = self.work / f"adapted-{digest(f'{spec}{epochs}{self.data.train}'):016x}"
        if not (folder / MANIFEST).exists():
            encoder = TransformersEncoder(spec, device=best_device(self.device))
            change = self._first_change(encoder)
            plan = self._plan(encoder, self._labelled(), _ADAPTER_RATE, epochs)
            version = self._with_adapters(encoder, change, plan, {})
            replace(version, notes=version.notes | {"epochs": epochs}).save(folder)
        return Version.load(folder)

    def distilled(self, student: Version, soft_labels: Examples) -> Version:
        """An adapted model after one more epoch, on a teacher's answers and on their groups."""
        assert student.head is not None
        merged = TransformersEncoder(student.spec, adapter=student.adapter)
        head = replace(student.head, frequency=torch.tensor(list(self.data.frequency.values())))
        start = Scorer(student.inventory, head, Lexicon(merged, head.words))
        change = HeadChange(start, merged.vectors(_inputs(merged, probe_pairs())))
        encoder = TransformersEncoder(student.spec, device=best_device(self.device))
        plan = self._plan(encoder, soft_labels, _ADAPTER_RATE, 1, _GROUP_WEIGHT)
        version = self._with_adapters(encoder, change, plan, student.adapter)
        notes = student.notes | version.notes | {"distilled_pairs": len(soft_labels.pairs)}
        return replace(version, notes=notes)

    def whole(self, base: str, epochs: int, soft_labels: Examples | None = None) -> Version:
        """A small model with all its layers tuned, on the labels and any soft labels together."""
        folder = (self.work / "encoder").resolve()
        copy_with_head(base, folder)
        spec = replace(spec_for(str(folder), frozen=False), bundled=True)
        encoder = TransformersEncoder(spec, "fp32", device=best_device(self.device))
        change, examples = self._first_change(encoder), self._labelled()
        if soft_labels:
            targets = torch.cat([examples.targets, soft_labels.targets])
            examples = Examples(examples.pairs + soft_labels.pairs, targets)
        unfreeze(encoder)
        rate = _WHOLE_RATE_TIMES_WIDTH / encoder.model.config.hidden_size
        self._tune(encoder, change, self._plan(encoder, examples, rate, epochs, _GROUP_WEIGHT))
        save_over_base(encoder)
        version = self._finished(encoder.spec, change, {})
        notes = {"epochs": epochs, "distilled_pairs": len(soft_labels.pairs) if soft_labels else 0}
        return replace(version, notes=version.notes | notes)

    def ask(self, teacher: Predictor, size: int) -> Examples:
        """About `size` further pairs, each with the teacher's answer mixed into its label."""
        scorer, words = teacher.scorer(), self._words
        if unknown := [word for word in words if word not in scorer.head.words]:
            raise TsunagiError(f"{teacher.name} can't teach: it has no answer for {unknown[0]}.")
        pairs = self.data.for_teacher(size)
        if not pairs:
            raise TsunagiError(f"--taught {size} leaves no pair for any connective.")
        vectors = self._vectors(teacher.encoder, pairs, "for the teacher")
        scores = scorer.scores(vectors)[:, scorer.head.indices(words)]
        answers = (scores + self.data.log_prior(pairs, words)).softmax(1)
        return Examples(pairs, _labels(pairs, words).lerp(answers, _TEACHER_SHARE))

    @property
    def _words(self) -> list[str]:
        return list(self.data.frequency)

    def _labelled(self) -> Examples:
        return Examples(self.data.train, _labels(self.data.train, self._words))

    def _first_change(self, encoder: TransformersEncoder) -> HeadChange:
        reference = self.data.train[:: 1 + len(self.data.train) // _REFERENCE_PAIRS]
        vectors = self._vectors(encoder, reference, "reference")
        return HeadChange(self._untuned(encoder, vectors), vectors)

    def _plan(
        self,
        encoder: TransformersEncoder,
        examples: Examples,
        rate: float,
        epochs: int,
        groups: float = 0.0,
    ) -> TuningPlan:
        log_prior = self.data.log_prior(examples.pairs, self._words)
        inputs = _inputs(encoder, examples.pairs)
        return TuningPlan(inputs, examples.targets, log_prior, rate, epochs, groups)

    def _with_adapters(
        self,
        encoder: TransformersEncoder,
        change: HeadChange,
        plan: TuningPlan,
        start: dict[str, Tensor],
    ) -> Version:
        add_adapters(encoder, start)
        self._tune(encoder, change, plan)
        return self._finished(encoder.spec, change, stored_adapters(encoder))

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
        """`head` with a row for every word of the data, and the data's frequencies."""
        added = [word for word in self.data.inventory.words if word not in head.words]
        lexicon = Lexicon(encoder, [*head.words, *added])
        if added:
            head = with_words(head, added, self.data.inventory, lexicon, reference)
        if unknown := [word for word in head.words if word not in self.data.frequency]:
            raise TsunagiError(f"The head to start from has {unknown[0]}, and the data doesn't.")
        frequency = torch.tensor([self.data.frequency[word] for word in head.words])
        return Scorer(self.data.inventory, replace(head, frequency=frequency), lexicon)

    def _calibrated(self, encoder: Encoder, scorer: Scorer, adapter: dict[str, Tensor]) -> Version:
        head, temperature = scorer.head, 1.0
        if self.data.natural:
            natural = self._vectors(encoder, self.data.natural, "calibration")
            head, temperature = calibrate(scorer, natural, self.data.natural)
        notes = {"training_pairs": len(self.data.train), "temperature": temperature}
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
