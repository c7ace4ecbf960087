import pytest

from tests.toys import write_corpus


@pytest.fixture(scope="session")
def text(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("text"))
