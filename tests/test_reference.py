"""The generated reference is current, and leaves nothing public out."""

import dataclasses
import inspect
import pkgutil
import re
import runpy

import pytest

import genesift as gs
from support import EXAMPLES, ROOT

REFERENCE = runpy.run_path(str(ROOT / "scripts" / "reference.py"))
NAMES = " ".join(REFERENCE["API"].values()).split()
DESCRIBED_ELSEWHERE = {"count_shard", "pbs.score_rows"}  # each points to its twin's arguments


def test_the_pages_are_current():
    for page, text in REFERENCE["pages"]().items():
        assert page.read_text("utf-8") == text, "Run: python scripts/reference.py"


def test_every_public_name_is_listed():
    assert set(gs.__all__) - set(NAMES) == {"__version__"}


@pytest.mark.parametrize("name", [name for name in NAMES if name not in DESCRIBED_ELSEWHERE])
def test_every_argument_and_field_is_described(name):
    thing = pkgutil.resolve_name(f"genesift.{name}")
    if dataclasses.is_dataclass(thing):
        parts = inspect.get_annotations(thing)
    else:
        parts = inspect.signature(thing).parameters if inspect.isfunction(thing) else ()
    described = re.findall(r"[ *`](\w+)[:`]", thing.__doc__)
    assert [part for part in parts if part[0] != "_" and part not in described] == []


def test_every_example_is_listed():
    index = (EXAMPLES / "README.md").read_text("utf-8")
    files = [path.name for path in EXAMPLES.glob("*.*") if path.name != "README.md"]
    assert [name for name in files if name not in index] == []
