"""A small encoder that is tuned whole, and so travels inside its version."""

from pathlib import Path

import torch
from transformers import AutoModelForMaskedLM

from connective.inference.encoders.pretrained import load_pretrained
from connective.inference.encoders.transformers_encoder import TransformersEncoder


def copy_with_head(base: str, folder: Path) -> None:
    """A plain `rtd` model has no head for masks. It gets a new one, which the tuning trains."""
    torch.manual_seed(0)
    for part in load_pretrained(base, None, torch.float32, head_optional=True):
        part.save_pretrained(folder)


def unfreeze(encoder: TransformersEncoder) -> None:
    """All but the embeddings: they are the decoder's rows too, which the lexicon has copied."""
    encoder.model.requires_grad_(True).get_input_embeddings().requires_grad_(False)


def save_over_base(encoder: TransformersEncoder) -> None:
    """In half precision, and with the decoder that `TransformersEncoder` had taken off."""
    model = AutoModelForMaskedLM.from_pretrained(encoder.spec.base)
    model.load_state_dict(encoder.model.state_dict(), strict=False)
    model.half().save_pretrained(encoder.spec.base)
