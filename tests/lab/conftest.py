import pytest

from tests.lab.files import corpus_of, table_file


@pytest.fixture(scope="package")
def table(tmp_path_factory):
    """A corpus of four well-parted classes, and its features."""
    folder = tmp_path_factory.mktemp("table")
    corpus = corpus_of(folder, table_file())
    return corpus, corpus.build_features(folder / "features", "lexical")
