"""XLM-R's forward pass over a batch's tokens laid end to end, with no padding."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import accumulate
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import gelu, layer_norm, linear, scaled_dot_product_attention

from connective.encoding import BaseEncoder, EncoderSpec, adapted
from connective.probes import probe_pairs
from connective.quick.checkpoint import Checkpoint, FileTokenizer
from connective.quick.linear import Linear, MakeLinear
from connective.templates import Layout, ModelInput

_WORDS = "roberta.embeddings.word_embeddings.weight"
_MAPS = {
    "attention": ("attention.self.query", "attention.self.key", "attention.self.value"),
    "mix": ("attention.output.dense",),
    "widen": ("intermediate.dense",),
    "narrow": ("output.dense",),
}
_EVERY_NTH_PROBE = 6
_CORES = torch.get_num_threads()
# Each thread that computes keeps buffers of its own, and a server calls from dozens.
_ONE_THREAD = ThreadPoolExecutor(1)


def _use_cores(count: int) -> None:
    if torch.get_num_threads() != count:
        torch.set_num_threads(count)


class QuickEncoder(BaseEncoder):
    def __init__(self, spec: EncoderSpec, checkpoint: Checkpoint, adapter: dict[str, Tensor]):
        """It computes nothing until `compute_in` is called."""
        self.precision = "auto"
        self._checkpoint, self._adapter, self._config = checkpoint, adapter, checkpoint.config
        revision = None if Path(spec.base).is_dir() else checkpoint.folder.name
        self.spec = replace(spec, revision=spec.revision or revision)
        positions = checkpoint.tensor("roberta.embeddings.position_embeddings.weight")
        segment = checkpoint.tensor("roberta.embeddings.token_type_embeddings.weight")
        self._positions = positions[self._config["pad_token_id"] + 1 :] + segment
        self.layout = Layout(FileTokenizer(checkpoint), spec.template, len(self._positions))
        self._small: dict[str, tuple[Tensor, Tensor]] = {}
        self._maps: dict[tuple[int, str], Linear] = {}

    def compute_in(self, name: str, make: MakeLinear) -> float:
        """Build the linear maps, and return their error against fp32 on this machine.

        One pass in fp32 shows each map its inputs and gives the exact vectors. The error is
        the distance from those, as a share of how far they lie from their own mean.
        """

        def exactly(layer: int, role: str, x: Tensor) -> Tensor:
            parts = [self._weights(f"encoder.layer.{layer}.{part}") for part in _MAPS[role]]
            weight, bias = (torch.cat(tensors) for tensors in zip(*parts, strict=True))
            self._maps[layer, role] = make(weight, bias, x)
            return linear(x, weight, bias)

        probes = [self.layout.lay_out(p.first, p.second) for p in probe_pairs()[::_EVERY_NTH_PROBE]]
        self.arithmetic = f"{name} on cpu"
        exact = self._run(probes, exactly)
        return float((self.forward(probes) - exact).norm() / (exact - exact.mean(0)).norm())

    @contextmanager
    def _running(self, batches: list[list[ModelInput]]) -> Iterator[Iterable[Tensor]]:
        """A core to each batch gets more done than all cores on one batch after another."""
        if len(batches) < _CORES:
            _ONE_THREAD.submit(_use_cores, _CORES)  # it begins with whatever number was set last
            yield _ONE_THREAD.map(self.forward, batches)
            return
        pool = ThreadPoolExecutor(_CORES, initializer=_use_cores, initargs=(1,))
        try:
            yield pool.map(self.forward, batches)
        finally:
            pool.shutdown(cancel_futures=True)
            torch.set_num_threads(_CORES)

    def forward(self, batch: Sequence[ModelInput]) -> Tensor:
        return self._run(batch, lambda layer, role, x: self._maps[layer, role](x))

    def _run(
        self, batch: Sequence[ModelInput], apply: Callable[[int, str, Tensor], Tensor]
    ) -> Tensor:
        lengths = [len(item.ids) for item in batch]
        starts = accumulate(lengths, initial=0)
        slots = torch.tensor([at + item.slot for item, at in zip(batch, starts, strict=False)])
        x = self._checkpoint.rows(_WORDS, [token for item in batch for token in item.ids])
        x += torch.cat([self._positions[:length] for length in lengths])
        x = self._normalise("roberta.embeddings.LayerNorm", x)  # [tokens, width]

        depth, at_mask, means = self._config["num_hidden_layers"], {}, {}
        for done in range(depth + 1):
            if done in self.spec.mean_layers:
                means[done] = torch.stack([rows.mean(0) for rows in x.split(lengths)])
            at_mask[done] = x[slots]
            if done == depth:
                break
            through, layer = partial(apply, done), f"roberta.encoder.layer.{done}"
            attended = torch.cat([self._attend(r) for r in through("attention", x).split(lengths)])
            if done == depth - 1 and depth not in self.spec.mean_layers:  # only the mask is read
                x, attended, slots = x[slots], attended[slots], torch.arange(len(batch))
            x = through("mix", attended).add_(x)
            x = self._normalise(f"{layer}.attention.output.LayerNorm", x)
            x = through("narrow", gelu(through("widen", x))).add_(x)
            x = self._normalise(f"{layer}.output.LayerNorm", x)

        transformed = gelu(linear(at_mask[depth], *self._kept("lm_head.dense")))
        parts = [
            self._normalise("lm_head.layer_norm", transformed),
            *(at_mask[layer] for layer in self.spec.mask_layers),
            *(means[layer] for layer in self.spec.mean_layers),
        ]
        return torch.cat(parts, dim=1)

    def _attend(self, rows: Tensor) -> Tensor:
        """One input's [tokens, 3 × width] to [tokens, width]."""
        by_head = rows.view(1, len(rows), 3, self._config["num_attention_heads"], -1)
        attended = scaled_dot_product_attention(*by_head.permute(2, 0, 3, 1, 4))
        return attended[0].transpose(0, 1).flatten(1)

    def _normalise(self, name: str, x: Tensor) -> Tensor:
        return layer_norm(x, x.shape[1:], *self._kept(name), self._config["layer_norm_eps"])

    def _kept(self, name: str) -> tuple[Tensor, Tensor]:
        if name not in self._small:
            read = self._checkpoint.tensor
            self._small[name] = read(f"{name}.weight"), read(f"{name}.bias")
        return self._small[name]

    def _weights(self, name: str) -> tuple[Tensor, Tensor]:
        weight, bias = (self._checkpoint.tensor(f"roberta.{name}.{n}") for n in ("weight", "bias"))
        return adapted(weight, name, self._adapter), bias

    def decoder_rows(self, tokens: list[int]) -> tuple[Tensor, Tensor]:
        return self._checkpoint.rows(_WORDS, tokens), self._checkpoint.rows("lm_head.bias", tokens)

    def fingerprint(self) -> str:
        # safetensors gives the tensors in another order at every load.
        corners = [self._adapter[name].flatten()[:4].tolist() for name in sorted(self._adapter)]
        return f"{self.spec} {self.arithmetic} {self._positions[0, :4].tolist()} {corners}"
