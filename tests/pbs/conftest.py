import pytest

import genesift as gs
from genesift.pbs import untrained_pbs_code


@pytest.fixture
def write(saved):
    """`saved`, with the name first."""
    return lambda name, content: saved(content, name)


@pytest.fixture
def load(write):
    """The code that a text holds."""
    return lambda text: gs.load_pbs_code(write("given.code", text))


@pytest.fixture
def grid_code(write):
    """`grid.code`: the centroids of PHAST's default grid for DNA."""
    code = untrained_pbs_code(4)
    write("grid.code", code.to_text())
    return code


@pytest.fixture(scope="session")
def reference(shared):
    """Outputs recorded from PHAST 1.9.9."""
    return shared / "pbs" / "reference"
