from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def _doctests_start_in_the_repository_root(request, monkeypatch):
    if isinstance(request.node, pytest.DoctestItem):
        monkeypatch.chdir(Path(__file__).parent)
