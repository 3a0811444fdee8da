import pytest

from genesift import notes


@pytest.fixture(autouse=True)
def messages():
    """The notes and warnings made so far."""
    heard = []
    with notes.sent_to(heard.append):
        yield heard
