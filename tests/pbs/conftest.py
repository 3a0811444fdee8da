import pytest

import genesift as gs
from genesift.pbs import untrained_pbs_code


@pytest.fixture
def write(tmp_path):
    """Writes text or bytes in the folder where commands run, and returns the path."""

    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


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
