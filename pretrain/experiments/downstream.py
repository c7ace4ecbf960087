"""Three measures of a pretrained encoder on a task. Each says which test examples it gets right.

`fine_tune` and `probe` use no mask, so they favour no objective. `cloze` uses no label.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sklearn.linear_model import RidgeClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, linear
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoConfig, AutoModel, AutoModelForMaskedLM, AutoTokenizer

from connective.inference.encoders.base import batches_by_length
from connective.inference.encoders.pretrained import quieten
from connective.inference.encoders.templates import ModelInput
from pretrain.electra.networks import before_decoder
from pretrain.electra.run import accelerator, parameter_groups
from pretrain.electra.tokenizer import CLS, MASK, PAD, SEP, quick_encoder
from pretrain.experiments.tasks import Example, Task
from pretrain.training.attention import use_quickest_attention
from pretrain.training.loop import train
from pretrain.training.tuning import shuffled_batches

_BATCH_TOKENS = 512
_READING_TOKENS = 2048
_MOST_TOKENS = 96
_LEAST_EXAMPLES_SEEN = 1500  # a small training set is gone through more often
_MOST_EPOCHS = 12
_REFERENCE_WIDTH, _REFERENCE_RATE = 256, 3e-4  # a wider model takes a lower rate
_RATE_FACTORS = (1, 4, 16)
_PENALTIES = np.logspace(0, 4, 9)
_CLOZE_REFERENCE = 500


def candidate_rates(folder: Path) -> list[float]:
    """No one rate is fair: pretraining grows the weights, and each objective by its own amount."""
    least = _REFERENCE_RATE * _REFERENCE_WIDTH / AutoConfig.from_pretrained(folder).hidden_size
    return [least * factor for factor in _RATE_FACTORS]


def fine_tune(
    folder: Path, task: Task, epochs: int, seed: int, rate: float, device: str = "auto"
) -> list[bool]:
    """Every layer learns, and one linear layer on the mean state."""
    torch.manual_seed(seed)
    reader, labels = _Reader(folder, AutoModel, device), task.labels
    layer = nn.Linear(reader.model.config.hidden_size, len(labels)).to(reader.model.device)
    model = nn.ModuleList([reader.model, layer]).train()
    training = reader.inputs(task.train)
    truth = torch.tensor([labels.index(example.label) for example in task.train])
    epochs = max(epochs, min(_MOST_EPOCHS, ceil(_LEAST_EXAMPLES_SEEN / len(training))))
    batches = shuffled_batches(training, _BATCH_TOKENS, epochs, seed)

    def logits(batch: Sequence[ModelInput]) -> Tensor:
        return layer(reader.mean_states(batch)).cpu()

    def loss_at(step: int) -> Tensor:
        return cross_entropy(logits([training[i] for i in batches[step]]), truth[batches[step]])

    train(parameter_groups(model, rate), loss_at, len(batches))
    model.eval()
    return _hits(task, _in_batches(logits, reader.inputs(task.test)))


def probe(folder: Path, task: Task, device: str = "auto") -> list[bool]:
    """A ridge classifier on the frozen mean state, with its penalty chosen by leave-one-out."""
    reader = _Reader(folder, AutoModel, device)
    training, test = (
        _in_batches(reader.mean_states, reader.inputs(examples)).double().numpy()
        for examples in (task.train, task.test)
    )
    classifier = make_pipeline(StandardScaler(), RidgeClassifierCV(_PENALTIES))
    answers = classifier.fit(training, [example.label for example in task.train]).predict(test)
    return [bool(answer == e.label) for answer, e in zip(answers, task.test, strict=True)]


def has_cloze(tokenizer: Any, task: Task) -> bool:
    """Whether it is about pairs, and each label is a token that could stand between them."""
    encode = quick_encoder(tokenizer)
    return all(e.second for e in task.test) and all(len(encode(w)) == 1 for w in task.labels)


def cloze(folder: Path, task: Task, device: str = "auto") -> list[bool]:
    """The label that the masked-token head raises most at the joint, above its usual share."""
    reader = _Reader(folder, AutoModelForMaskedLM, device)
    tokens = [reader.encode(label)[0] for label in task.labels]
    decoder = reader.model.get_output_embeddings()

    def shares(batch: Sequence[ModelInput]) -> Tensor:
        states, ids = reader.states(batch)
        hidden = before_decoder(reader.model, states[ids == MASK])
        return linear(hidden, decoder.weight[tokens], decoder.bias[tokens]).softmax(1)

    usual, test = (
        _in_batches(shares, reader.inputs(examples, masked=True))
        for examples in (task.train[:_CLOZE_REFERENCE], task.test)
    )
    return _hits(task, test / usual.mean(0))


class _Reader:
    def __init__(self, folder: Path, kind: Any, device: str) -> None:
        quieten()
        self._processes = accelerator(device)
        self.model = kind.from_pretrained(folder).to(self._processes.device)
        use_quickest_attention(self.model, self._processes.device)
        self.encode = lru_cache(quick_encoder(AutoTokenizer.from_pretrained(folder)))

    def inputs(self, examples: Sequence[Example], masked: bool = False) -> list[ModelInput]:
        encode, inputs = self.encode, []
        room = min(_MOST_TOKENS, self.model.config.max_position_embeddings)
        joint = [MASK, *encode("、")] if masked else [SEP]
        half = (room - 2 - len(joint)) // 2
        for text, second, _ in examples:
            if second:
                ids = (CLS, *encode(text)[-half:], *joint, *encode(second)[:half], SEP)
            else:
                ids = (CLS, *encode(text)[: room - 2], SEP)
            inputs.append(ModelInput(ids, 0, len(ids), False))
        return inputs

    def states(self, batch: Sequence[ModelInput]) -> tuple[Tensor, Tensor]:
        """[batch, positions, width], and the ids."""
        rows = [torch.tensor(item.ids) for item in batch]
        ids = pad_sequence(rows, batch_first=True, padding_value=PAD).to(self.model.device)
        with self._processes.autocast():
            output = self.model.base_model(input_ids=ids, attention_mask=ids != PAD)
        return output.last_hidden_state.float(), ids

    def mean_states(self, batch: Sequence[ModelInput]) -> Tensor:
        states, ids = self.states(batch)
        return (states * (ids != PAD)[..., None]).sum(1) / (ids != PAD).sum(1, keepdim=True)


@torch.no_grad()
def _in_batches(
    read: Callable[[Sequence[ModelInput]], Tensor], inputs: Sequence[ModelInput]
) -> Tensor:
    rows: dict[int, Tensor] = {}
    for batch in batches_by_length(inputs, _READING_TOKENS):
        rows.update(zip(batch, read([inputs[i] for i in batch]).cpu(), strict=True))
    return torch.stack([rows[i] for i in range(len(inputs))])


def _hits(task: Task, scores: Tensor) -> list[bool]:
    labels, answers = task.labels, scores.argmax(1).tolist()
    return [labels[answer] == e.label for answer, e in zip(answers, task.test, strict=True)]
