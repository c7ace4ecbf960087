"""What the page and the terminal both say about a prediction, and the groups' colours."""

from connective.errors import Message, joined
from connective.inference.result import Prediction
from connective.inference.versions.registry import COMPACT
from connective.inventories.asking import Prior
from connective.inventories.inventory import GROUPS_IN_ENGLISH, Inventory
from connective.inventories.links import Links
from connective.japanese.predicates import predicate_of
from connective.pairs.pair import digest

_SHOWN_OF_A_CLAUSE = 4  # characters, before a link

CUT = Message(
    "The text is long, so the model read only the part nearest the joint.",
    "文が長いため、つなぎ目に近い部分だけを読みました。",
)

INVENTORY_NAMES = {
    "extended": Message("All connectives", "すべての接続詞"),
    "paper": Message("The paper's 21", "論文の21語"),
    "links": Message("Links in one sentence", "文中のつなぎ"),
    "labels": Message("The project's labels", "プロジェクトのラベル"),
    "candidates": Message("The candidates given", "指定した候補"),
}
PRIOR_NAMES = {
    "tempered": Message("Tempered frequency", "頻度を控えめに"),
    "balanced": Message("No frequency", "頻度なし"),
    "natural": Message("Full frequency", "頻度そのまま"),
}
_WHAT_A_BAR_MEANS = {
    "tempered": Message(
        "A bar is how well a word fits here, in this style, with a small lead for common words.",
        "バーは、この文脈と文体への合い方です。よく使われる語を少しだけ優先しています。",
    ),
    "balanced": Message(
        "A bar is how well a word fits here, however common or rare it is.",
        "バーは、この文脈への合い方です。語の使われやすさは考慮していません。",
    ),
    "natural": Message(
        "A bar is the chance that a writer puts that very word here.",
        "バーは、書き手がここに実際にその語を書く確率です。",
    ),
}
RECALLED = Message(
    "This answer comes from a label for this pair, or for one much like it.",
    "この文の組か、よく似た組のラベルから学んだ答えです。",
)
NO_OPTIONS = Message(
    "No options were found, so it chooses among all connectives.",
    "選択肢が見つからないため、すべての接続詞から選びます。",
)
INSIDE = Message(
    "Inside a sentence, a bar is how naturally the sentence reads with that option.",
    "文の途中の空欄では、その選択肢を入れた文の自然さをバーで示します。",
)
NEAR_A_GUESS = Message(
    "Inside a sentence, the compact model does little better than a guess.",
    "文の途中の空欄では、compact モデルの答えは当て推量とあまり変わりません。",
)

ORIGINS = {
    "typed": Message("typed", "入力"),
    "queue": Message("queue", "キュー"),
    "imported": Message("imported", "取り込み"),
    "mined": Message("mined", "自動抽出"),
}

# Each of the paper's groups has the colour of the relation nearest to it.
_COLOURS = {
    "#d9534f": ("逆接", "逆接系", "Comparison"),
    "#3b7dd8": ("順接", "換言・帰結", "順接系", "Contingency"),
    "#2e9e6b": ("添加", "並列・補足", "Expansion"),
    "#e39a1f": ("例示", "目的"),
    "#9467bd": ("換言", "累加"),
    "#d668a8": ("対比", "打ち明け"),
    "#22a7b8": ("順序", "時間", "継起", "Temporal"),
    "#8c7a5b": ("補足", "付帯", "着手"),
    "#94a52b": ("選択",),
    "#5b5fc7": ("理由",),
    "#b5651d": ("条件",),
    "#7b8794": ("転換", "談話関係なし", "NoRel"),
}
_NAMED = {group: colour for colour, groups in reversed(_COLOURS.items()) for group in groups}


def colour_of(group: str, inventory: Inventory | None = None) -> str:
    """A label set's own groups take the colours that are free, so that no two look alike."""
    if group in _NAMED:
        return _NAMED[group]
    if not inventory or inventory.is_in_text or group not in inventory.groups:
        return list(_COLOURS)[digest(group) % len(_COLOURS)]
    taken = {_NAMED.get(each) for each in inventory.groups}
    free = [colour for colour in _COLOURS if colour not in taken] or list(_COLOURS)
    return free[[each for each in inventory.groups if each not in _NAMED].index(group) % len(free)]


def short_group_name(group: str) -> Message:
    return Message(GROUPS_IN_ENGLISH.get(group, group), group)


def group_name(group: str) -> Message:
    english = GROUPS_IN_ENGLISH.get(group)
    return Message(f"{group} ({english})" if english else group, group)


def forms_of(prediction: Prediction) -> dict[str, str]:
    """For one sentence: how the first clause ends with each bar's link, as in …飲んでも."""
    if not isinstance(links := prediction.inventory, Links):
        return {}
    first = prediction.pair.first
    clauses = {word: links.clause(first, word) for word in prediction.shown_bars}
    cut = max(0, len(predicate_of(first).lemma) - _SHOWN_OF_A_CLAUSE)
    return {word: "…" * (cut > 0) + clause[cut:] for word, clause in clauses.items()}


def headline(prediction: Prediction) -> Message:
    word, of_word = next(iter(prediction.bars.items()))
    group, of_group = next(iter(prediction.groups.items()))
    if prediction.certainty == "word":
        return Message(
            f"Probably {word} ({of_word:.0%}).", f"おそらく「{word}」です（{of_word:.0%}）。"
        )
    is_no_relation = prediction.inventory.means_something_else(group)
    if prediction.is_inside or is_no_relation or not prediction.is_sure_of_lead_group:
        return Message(
            f"The model is unsure. {word} leads, with {of_word:.0%}.",
            f"モデルは迷っています。最も有力なのは「{word}」です（{of_word:.0%}）。",
        )
    if not prediction.inventory.is_in_text:
        return Message(
            f"Probably one of {group} ({of_group:.0%}).",
            f"おそらく「{group}」のどれかです（{of_group:.0%}）。",
        )
    return Message(
        f"The relation is probably {group_name(group).en}, {of_group:.0%}. Several words may fit.",
        f"関係はおそらく「{group}」です（{of_group:.0%}）。合う語はいくつかあります。",
    )


def unfamiliar_options(prediction: Prediction) -> Message | None:
    offered = prediction.inventory
    words = [c.word for c in offered if offered.means_something_else(c.relation)]
    if prediction.is_inside or not (words and prediction.pair.candidates):
        return None
    return Message(
        f"The model wasn't trained on {', '.join(words)}, so trust this answer less.",
        f"「{'」「'.join(words)}」は学習していない語なので、この答えは外れやすくなります。",
    )


def what_a_bar_means(prediction: Prediction, prior: Prior) -> Message:
    if prediction.is_inside:
        return joined(INSIDE, NEAR_A_GUESS) if prediction.model == COMPACT else INSIDE
    if not prediction.inventory.is_in_text:
        return Message(
            "A bar is how well that label fits. Before a Retrain, it rests on the label's words.",
            "バーは、そのラベルの当てはまりのよさです。再学習するまでは、各ラベルの語から求めます。",
        )
    return _WHAT_A_BAR_MEANS["balanced" if prediction.inventory.name == "candidates" else prior]


def no_connective(chance: float) -> Message:
    if chance > 0.5:
        return Message(
            "These sentences read well with no connective at all.",
            "接続詞を入れなくても自然につながります。",
        )
    return Message(
        f"This joint wants a connective more than most: {1 - chance:.0%} of writers would put one.",
        f"接続詞が特に必要な箇所です。書き手の{1 - chance:.0%}が何か入れると見込まれます。",
    )


def left_out(trained_on: int) -> Message:
    return Message(
        f"Pairs left out because the model was trained on them: {trained_on:,}.",
        f"モデルが学習済みの{trained_on:,}組は除きました。",
    )


def offer_to_move(live: str) -> Message:
    return Message(
        f"{live} is not built on today's default, which is the most accurate model. "
        "Your labels can move to it, and Roll back returns to this version.",
        f"{live} は、最も精度の高い現在の default をもとにしていません。"
        "ラベルを default に移せます。あとでこのバージョンに戻すこともできます。",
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
