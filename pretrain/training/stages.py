"""The stages that a long task reports. Free of torch, so that the page can name them."""

from enum import StrEnum, auto
from typing import Protocol

from connective.errors import Message


class Stage(StrEnum):
    """The values are stored with jobs."""

    STARTING = auto()
    DOWNLOADING = auto()
    LOADING = auto()
    ENCODING = auto()
    MINING = auto()
    TOKENIZING = auto()
    PACKING = auto()
    PRETRAINING = auto()
    TRAINING = auto()
    COMPARING = auto()

    @property
    def caption(self) -> Message:
        return _CAPTIONS[self]


_CAPTIONS = {
    Stage.STARTING: Message("Starting", "開始しています"),
    Stage.DOWNLOADING: Message(
        "Waiting for the model's download", "モデルのダウンロードを待っています"
    ),
    Stage.LOADING: Message("Loading the model", "モデルを読み込んでいます"),
    Stage.ENCODING: Message("Reading the pairs", "文の組を読んでいます"),
    Stage.MINING: Message("Mining the text for pairs", "テキストから文の組を集めています"),
    Stage.TOKENIZING: Message("Learning the tokenizer", "トークナイザを学習しています"),
    Stage.PACKING: Message("Packing the corpus", "コーパスを変換しています"),
    Stage.PRETRAINING: Message("Pretraining", "事前学習しています"),
    Stage.TRAINING: Message("Training", "学習しています"),
    Stage.COMPARING: Message("Comparing with the live model", "使用中のモデルと比べています"),
}


class OnStage(Protocol):
    def __call__(self, stage: Stage, done: int, total: int, subject: str = "", /) -> None:
        """`subject` tells apart the passes of a stage that comes several times."""
