import torch
from hypothesis import given
from hypothesis.strategies import integers, sampled_from
from torch.nn.functional import cross_entropy

from pretrain.training.token_loss import token_losses


@given(integers(0, 1000), integers(0, 6), sampled_from([0.1, 5, 200]))
def test_it_is_torchs_cross_entropy_in_value_and_gradient(seed, positions, spread):
    torch.manual_seed(seed)
    logits = (spread * torch.randn(positions, 50)).requires_grad_()
    tokens, weights = torch.randint(50, (positions,)), torch.rand(positions)
    both = token_losses(logits, tokens), cross_entropy(logits, tokens, reduction="none")
    torch.testing.assert_close(*both, atol=1e-4, rtol=1e-5)
    torch.testing.assert_close(*(torch.autograd.grad(each @ weights, logits) for each in both))
