"""What the page and the terminal both say about a prediction, and the groups' colours."""

from connective.errors import Message
from connective.inventory import GROUPS_IN_ENGLISH
from connective.pairs import digest
from connective.prediction import Prediction

CUT = Message(
    "The text is long, so the model read only the part nearest the joint.",
    "文が長いため、つなぎ目に近い部分だけを読みました。",
)

ORIGINS = {
    "typed": Message("typed", "入力"),
    "queue": Message("queue", "キュー"),
    "imported": Message("imported", "取り込み"),
    "mined": Message("mined", "自動抽出"),
}

_STAGES = {
    "starting": Message("Starting", "開始しています"),
    "loading": Message("Loading the model", "モデルを読み込んでいます"),
    "reading": Message("Reading the labelled pairs", "ラベル付きの文を読んでいます"),
    "learning": Message("Learning the tokenizer", "トークナイザを学習しています"),
    "packing": Message("Packing the corpus", "コーパスを変換しています"),
    "pretraining": Message("Pretraining", "事前学習しています"),
    "mining": Message("Mining the text for pairs", "テキストから文の組を集めています"),
    "comparing": Message("Comparing with the live model", "使用中のモデルと比べています"),
}

# Each of the paper's groups has the colour of the relation nearest to it.
_COLOURS = {
    "#d9534f": ("逆接",),
    "#3b7dd8": ("順接", "換言・帰結"),
    "#2e9e6b": ("添加", "並列・補足"),
    "#e39a1f": ("例示",),
    "#9467bd": ("換言", "累加"),
    "#d668a8": ("対比", "打ち明け"),
    "#22a7b8": ("順序", "継起"),
    "#8c7a5b": ("補足", "着手"),
    "#94a52b": ("選択",),
    "#5b5fc7": ("理由",),
    "#b5651d": ("条件",),
    "#7b8794": ("転換",),
}


def colour_of(group: str) -> str:
    named = (colour for colour, groups in _COLOURS.items() if group in groups)
    return next(named, list(_COLOURS)[digest(group) % len(_COLOURS)])


def stage_name(stage: str) -> Message:
    return _STAGES.get(stage, Message("Training", "学習しています"))


def group_name(group: str) -> Message:
    english = GROUPS_IN_ENGLISH.get(group)
    return Message(f"{group} ({english})" if english else group, group)


def headline(prediction: Prediction) -> Message:
    word, of_word = next(iter(prediction.bars.items()))
    group, of_group = next(iter(prediction.groups.items()))
    if prediction.certainty == "word":
        return Message(
            f"Probably {word} ({of_word:.0%}).", f"おそらく「{word}」です（{of_word:.0%}）。"
        )
    if prediction.certainty == "group":
        return Message(
            f"The relation is probably {group_name(group).en}, {of_group:.0%}. "
            "Several words may fit.",
            f"関係はおそらく「{group}」です（{of_group:.0%}）。合う語はいくつかあります。",
        )
    return Message(
        f"The model is unsure. {group_name(group).en} leads, with {of_group:.0%}.",
        f"モデルは迷っています。最も有力な関係は「{group}」です（{of_group:.0%}）。",
    )


def written_rank(prediction: Prediction) -> Message:
    word, rank, bar = (
        prediction.written,
        prediction.written_rank,
        prediction.bar_of(prediction.written),
    )
    if bar is None:
        return Message(
            f"Your {word} was taken off. It is not among these candidates.",
            f"文頭の「{word}」を外しました。この語は候補に入っていません。",
        )
    share = f"{prediction.bars[bar]:.1%}"
    return Message(
        f"Your own {word} ranks {rank} of {len(prediction.bars)} ({share}).",
        f"入力した「{word}」は{len(prediction.bars)}語中{rank}位です（{share}）。",
    )


def duration(seconds: float) -> Message:
    """Rounded as an estimate should be."""
    minutes, hours = max(1, round(seconds / 60)), round(seconds / 3600)
    if minutes < 120:
        return Message(f"about {minutes} min", f"約{minutes}分")
    if hours < 72:
        return Message(f"about {hours} hours", f"約{hours}時間")
    return Message(f"about {hours // 24:,} days", f"約{hours // 24:,}日")


def purged(sharing: int) -> Message:
    if not sharing:
        return Message("Purged.", "消去しました。")
    return Message(
        f"Purged. Other pairs that hold one of its sentences, and stay: {sharing:,}.",
        f"消去しました。同じ文を含むほかの組が{sharing:,}件残っています。",
    )
