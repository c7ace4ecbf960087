import pytest
import torch

from pretrain.training.loop import train


def fit(checkpoint, stop_at=None):
    weight, matrix = torch.nn.Parameter(torch.zeros(3)), torch.nn.Parameter(torch.zeros(3, 2))

    def loss_at(step):
        if step == stop_at:
            raise KeyboardInterrupt
        return (weight - torch.tensor([1.0, step % 3, -2.0])).square().sum() + (
            matrix - torch.eye(3, 2)
        ).square().sum()

    train(
        [{"params": [weight], "lr": 0.1}, {"params": [matrix], "lr": 0.1, "muon": True}],
        loss_at,
        120,
        checkpoint=checkpoint,
        checkpoint_seconds=0,
    )
    return torch.cat([weight, matrix.flatten()])


def test_a_resumed_run_ends_like_one_left_alone(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        fit(tmp_path / "checkpoint.pt", stop_at=70)
    resumed = fit(tmp_path / "checkpoint.pt", stop_at=10)  # never reached: it goes on from 70
    assert resumed.equal(fit(None))
    assert resumed.tolist() == pytest.approx([1, 1, -2, 1, 0, 0, 1, 0, 0], abs=0.1)
