import pytest

from genesift import notes


@pytest.fixture
def saved(tmp_path):
    """Saves text or bytes in a file with no telling extension, and gives its path."""

    def save(content, name="input"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture(autouse=True)
def said():
    """The notes and warnings made so far."""
    heard = []
    with notes.sent_to(heard.append):
        yield heard
