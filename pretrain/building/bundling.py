"""A small encoder that is tuned whole, and so travels inside its version."""

import shutil
from pathlib import Path

import torch
from transformers import AutoModelForMaskedLM

from connective.inference.encoders.transformers_encoder import TransformersEncoder
from connective.inference.lexicon import Lexicon
from connective.inference.versions.version import Version
from pretrain.electra.start import load_masked_model


def copy_with_head(origin: Version, folder: Path) -> None:
    """A plain `rtd` model has no head for masks. It gets a new one, which the tuning trains."""
    torch.manual_seed(0)
    parts = load_masked_model(origin, whole=True)
    shutil.rmtree(folder, ignore_errors=True)  # another base's tokenizer may have other files
    for part in parts:
        part.save_pretrained(folder)


def unfreeze(encoder: TransformersEncoder, lexicon: Lexicon, embeddings_too: bool) -> None:
    """The embeddings are the decoder's rows too, so those that `lexicon` has copied never move."""
    embeddings = encoder.model.requires_grad_(True).get_input_embeddings().weight
    encoder.decoder.requires_grad_(False)  # BERT's head holds the decoder's bias as its own
    embeddings.requires_grad_(embeddings_too)
    if embeddings_too:
        copied = torch.tensor(sorted(lexicon.tokens), device=embeddings.device)
        embeddings.register_hook(lambda gradient: gradient.index_fill(0, copied, 0))


def save_over_base(encoder: TransformersEncoder) -> None:
    """In half precision, and with the decoder that `TransformersEncoder` had taken off."""
    model = AutoModelForMaskedLM.from_pretrained(encoder.spec.base)
    model.load_state_dict(encoder.model.state_dict(), strict=False)
    model.half().save_pretrained(encoder.spec.base)
