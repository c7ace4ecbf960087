"""Getting a model's answer for a pair, and the reasons for it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from connective.errors import TsunagiError
from connective.exercises.reading import questions_in, typed_pair
from connective.inference.encoders.templates import Template
from connective.inference.encoders.turns import going_first
from connective.inference.explanation import Explanation, explain
from connective.inference.result import Prediction
from connective.inventories.asking import Asking
from connective.inventories.candidates import Candidates, candidates_under
from connective.japanese.text import check_sentences
from connective.pairs.pair import Pair, take_off_opening
from workbench.bench import Workbench
from workbench.rights import Role, action

if TYPE_CHECKING:
    from connective.inference.encoders.base import Precision
    from connective.inference.live import PendingModel
    from connective.inference.predictor import Predictor


class ModelStatus(NamedTuple):
    answering: str | None
    pending: "PendingModel | None"
    stands_in: bool  # `compact` answers, because the live version isn't ready
    set_aside: str | None  # the user's live version, while --model takes its place


@action(Role.VISITOR)
def predict(
    bench: Workbench, first: str, second: str, asking: Asking, candidates: Candidates = None
) -> Prediction:
    """`first` may be a whole exercise. `candidates` are the pair's own, as they were typed."""
    pair = typed_pair(first, second, candidates_under(bench.inventory, candidates))
    with going_first():
        return next(bench.project.model.predictor().ask([pair], asking))


@action(Role.VISITOR)
def predict_batch(bench: Workbench, pairs: Sequence[Pair], asking: Asking) -> list[Prediction]:
    """Checked as a file's pairs are, and all of them before any is encoded."""
    for number, pair in enumerate(pairs, 1):
        try:
            if pair.second:
                check_sentences(pair.first, pair.second, each_japanese=False)
            else:
                questions_in(pair)
            take_off_opening(pair.second, bench.inventory)
            candidates_under(bench.inventory, pair.extra.get("candidates"))
        except TsunagiError as error:
            en, ja = error.message
            raise TsunagiError(f"Pair {number}: {en}", f"{number}組目: {ja}") from error
    return list(bench.project.model.predictor().ask(pairs, asking))


@action(Role.VISITOR)
def explain_prediction(bench: Workbench, shown: Prediction, asking: Asking) -> Explanation:
    with going_first():
        return explain(bench.project.model.load(shown.model), shown, asking)


@action(Role.VISITOR)
def model_status(bench: Workbench) -> ModelStatus:
    model = bench.project.model
    pending = model.pending  # first, as it notices an activation
    return ModelStatus(model.answering, pending, model.stands_in, model.set_aside)


@action(Role.OPERATOR)
def load_predictor(
    bench: Workbench,
    name: str | None,
    precision: "Precision" = "auto",
    template: Template | None = None,
    reuse: "Predictor | None" = None,
) -> "Predictor":
    """Any version, folder or hub model; by default the live version."""
    from connective.inference.predictor import Predictor

    project = bench.project
    return Predictor.load(
        name,
        precision=precision,
        template=template,
        settings=project.settings,
        inventory_file=project.inventory_file,
        reuse=reuse,
    )
