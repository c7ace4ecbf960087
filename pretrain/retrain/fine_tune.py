"""Teach a pretrained model the connectives, from mined pairs and labels, and put it to the gate."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import torch

from connective.errors import Message, TsunagiError
from connective.inference.encoders.loading import load_encoder
from connective.inference.predictor import Predictor
from connective.inference.versions.manifest import MANIFEST
from connective.inference.versions.notes import Pretrained
from connective.inference.versions.version import Version
from connective.inventories.inventory import Inventory
from connective.pairs.pair import Pair
from db.labels.history import LabelEvent
from db.labels.label import Label, votes_of
from db.schema import timestamp
from pretrain.building.builder import Builder
from pretrain.building.selection import in_hash_order
from pretrain.building.training_data import from_own_text
from pretrain.electra.own_text import pairs_in
from pretrain.electra.record import Record
from pretrain.electra.start import load_start
from pretrain.retrain.gate import fit_among, judge_newcomer
from pretrain.retrain.remembering import Lessons, memory_of
from pretrain.retrain.training_labels import MIN_HELD_OUT, MIN_TRAIN, labels_digest, newest_and_rest
from pretrain.retrain.verdict import GateVerdict
from pretrain.training.stages import OnStage, Stage
from pretrain.training.targets import targets_of

_EXAMPLES_SEEN = 8000  # from scratch, a few labels are gone through more often
_EPOCHS = 3, 20
_EPOCHS_GOING_ON = 2
_ORIGINS_SHARE = 0.5
_MOST_HELD_OUT = 500

_ALL_READ = Message(
    "There is no text that it hasn't read, and too few labels, to compare it on fairly.",
    "未読のテキストも十分なラベルもないため、公平に比べられません。",
)


def fine_tune(
    record: Record,
    text: Path,
    unread: Path | None,
    live: Predictor,
    events: Sequence[LabelEvent],
    on_stage: OnStage,
    withdrawn: Collection[str] = (),
) -> tuple[Version, GateVerdict]:
    """The gate uses the `dev` labels, and the pairs of the text that was kept `unread`."""
    has_origin = (record.origin / MANIFEST).exists()
    origin = Predictor.load(record.origin, settings=live.settings) if has_origin else None
    scorer = (origin or live).scorer()
    words, inventory = scorer.head.words, scorer.inventory
    newest, _ = newest_and_rest(events)
    usable = [(e, e.label) for e in newest if e.label and e.label.connective in words]
    training = [
        replace(vote.pair, connective=vote.connective)
        for event, label in usable
        if event.split == "train"
        for vote in votes_of(label)
        if vote.connective in words
    ]
    held = [label for event, label in usable if event.split == "dev"]
    labelled = {event.label.pair.key for event in events if event.label}
    on_stage(Stage.MINING, 0, 1)
    known = dict(zip(words, scorer.head.frequency.tolist(), strict=True))
    data = from_own_text([text], training, labelled, inventory, known)
    if len(data.train) < MIN_TRAIN:
        raise TsunagiError(
            f"The text and the labels give {len(data.train)} pairs to train on; "
            f"{MIN_TRAIN} are needed. Add labels.",
            f"テキストとラベルから得られた文の組は{len(data.train)}件です。"
            f"{MIN_TRAIN}件必要です。ラベルを増やしてください。",
        )
    builder = Builder(data, record.work / "fine-tuning", on_stage, live.settings.device)
    version = teach(builder, load_start(str(record.folder)), origin, record.recipe.adapters)

    on_stage(Stage.COMPARING, 0, 1)
    encoder = load_encoder(version.spec, "auto", version.adapter, live.settings.device)
    candidate = Predictor("", version, encoder, live.settings)
    # Pretraining read the text with its connectives, so a repeated passage counts as read too.
    read = {pair.key for pair in pairs_in([text], inventory)}
    held = [*_unread_labels(unread, inventory, labelled), *held]
    held = [label for label in held if label.pair.key not in read]
    verdict = _judged(candidate, live, origin, held, len(data.train))

    lessons = Lessons.of(events, words, candidate, keep_vectors=False)
    is_train = torch.tensor([e.split == "train" for e in lessons.events], dtype=torch.bool)
    earlier = replace(
        live.version, memory=live.version.memory and live.version.memory.without_sketches()
    )
    taught = ((pair.key, str(pair.connective)) for pair in training)
    notes = Pretrained(
        created_at=timestamp(),
        passed=verdict.passed,
        scores=verdict.scores,
        labels_digest=labels_digest(events),
        temperature=version.notes.temperature,
    )
    version = replace(
        version,
        notes=notes,
        memory=memory_of(
            lessons, candidate.scorer(), is_train & lessons.is_encoded, [earlier], withdrawn
        ),
        training=version.training.with_pairs(read).with_labels(taught),
    )
    return version, verdict


def teach(builder: Builder, start: Version, origin: Predictor | None, adapters: bool) -> Version:
    """Pretraining wears away what a tuned `origin` knew, and a user's few pairs can't replace it.

    So the origin answers them too, and the joints without a connective, which are many more.
    """
    tune, data = builder.adapted if adapters else builder.whole, builder.data
    if origin is None:
        epochs = min(max(_EXAMPLES_SEEN // len(data.train), _EPOCHS[0]), _EPOCHS[1])
        return tune(start, builder.labelled(), epochs)
    examples = builder.ask(origin, data.train, _ORIGINS_SHARE)
    if data.spare:
        examples += builder.ask(origin, data.spare, 1)
    return tune(replace(start, head=origin.scorer().head), examples, _EPOCHS_GOING_ON)


def _unread_labels(unread: Path | None, inventory: Inventory, labelled: set[str]) -> list[Label]:
    mined: list[Pair] = in_hash_order(pairs_in([unread], inventory)) if unread else []
    by_key = {pair.key: pair for pair in mined if pair.key not in labelled}
    return [Label(replace(pair, connective=None), str(pair.connective)) for pair in by_key.values()]


def _judged(
    candidate: Predictor, live: Predictor, origin: Predictor | None, held: list[Label], trained: int
) -> GateVerdict:
    words = candidate.scorer().head.words
    shared = [word for word in words if word in live.scorer().head.words]
    held = [label for label in held if label.connective in shared][-_MOST_HELD_OUT:]
    if len(held) < MIN_HELD_OUT:
        return GateVerdict({"labels": float(trained)}, [_ALL_READ])
    pairs = [label.pair for label in held]
    verdict = judge_newcomer(candidate, live, pairs, targets_of(held, words), trained)
    if origin:
        verdict.scores.update(fit_among(origin, shared, pairs, targets_of(held, shared), "origin_"))
    return verdict
