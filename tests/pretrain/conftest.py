import pytest

from tests.toys import write_corpus


@pytest.fixture(scope="session")
def text(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("text"))


@pytest.fixture(autouse=True)
def short_fitting(monkeypatch):
    """A head learns the toy language in a fraction of the steps that a real one takes."""
    monkeypatch.setattr("pretrain.building.builder._HEAD_STEPS", 80)
    for learner in "learner", "connective_learner":  # a job's own process takes them all
        monkeypatch.setattr(f"pretrain.retrain.{learner}.STEPS", 80)
