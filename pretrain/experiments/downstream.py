"""Fine-tune a pretrained encoder on a task. It uses no mask, so it favours no objective."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoConfig, AutoModel, AutoTokenizer

from connective.inference.encoders.base import batches_by_length
from connective.inference.encoders.pretrained import quieten
from connective.inference.encoders.templates import ModelInput
from pretrain.electra.run import accelerator, parameter_groups
from pretrain.electra.tokenizer import CLS, PAD, SEP, quick_encoder
from pretrain.experiments.tasks import Example, Task
from pretrain.training.attention import use_quickest_attention
from pretrain.training.loop import train
from pretrain.training.tuning import shuffled_batches

_BATCH_TOKENS = 512
_MOST_TOKENS = 96
_REFERENCE_WIDTH, _REFERENCE_RATE = 256, 3e-4  # a wider model takes a lower rate
_RATE_FACTORS = (1, 4, 16)


def candidate_rates(folder: Path) -> list[float]:
    """No one rate is fair: pretraining grows the weights, and each objective by its own amount."""
    least = _REFERENCE_RATE * _REFERENCE_WIDTH / AutoConfig.from_pretrained(folder).hidden_size
    return [least * factor for factor in _RATE_FACTORS]


def fine_tune(
    folder: Path,
    task: Task,
    epochs: int,
    seed: int,
    rate: float | None = None,
    device: str = "auto",
) -> list[bool]:
    """Whether it then gets each test example right. One linear layer reads the mean state."""
    quieten()
    processes = accelerator(device)
    torch.manual_seed(seed)
    body = AutoModel.from_pretrained(folder)
    use_quickest_attention(body, processes.device)
    layer = nn.Linear(body.config.hidden_size, len(task.labels))
    model = nn.ModuleList([body, layer]).to(processes.device).train()
    room = min(_MOST_TOKENS, body.config.max_position_embeddings)
    training, test = (_inputs(folder, examples, room) for examples in (task.train, task.test))
    labels = task.labels
    truth = torch.tensor([labels.index(example.label) for example in task.train])

    def logits(inputs: Sequence[ModelInput], batch: list[int]) -> Tensor:
        rows = [torch.tensor(inputs[i].ids) for i in batch]
        ids = pad_sequence(rows, batch_first=True, padding_value=PAD).to(processes.device)
        is_real = ids != PAD
        with processes.autocast():
            states = body(input_ids=ids, attention_mask=is_real).last_hidden_state.float()
        return layer((states * is_real[..., None]).sum(1) / is_real.sum(1, keepdim=True)).cpu()

    batches = shuffled_batches(training, _BATCH_TOKENS, epochs, seed)
    train(
        parameter_groups(model, rate or candidate_rates(folder)[0]),
        lambda step: cross_entropy(logits(training, batches[step]), truth[batches[step]]),
        len(batches),
    )
    model.eval()
    answers: dict[int, int] = {}
    with torch.no_grad():
        for batch in batches_by_length(test, _BATCH_TOKENS):
            answers.update(zip(batch, logits(test, batch).argmax(1).tolist(), strict=True))
    return [labels[answers[i]] == example.label for i, example in enumerate(task.test)]


def _inputs(folder: Path, examples: Sequence[Example], room: int) -> list[ModelInput]:
    encode, inputs = quick_encoder(AutoTokenizer.from_pretrained(folder)), []
    for text, second, _ in examples:
        if second:
            half = (room - 3) // 2
            ids = (CLS, *encode(text)[-half:], SEP, *encode(second)[:half], SEP)
        else:
            ids = (CLS, *encode(text)[: room - 2], SEP)
        inputs.append(ModelInput(ids, 0, len(ids), False))
    return inputs
