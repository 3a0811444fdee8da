"""Models and checkpoints: altered under a true checksum, loaded, and then used."""

import json
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import pandas as pd
from mutate import altered, altered_array, damaged

import genesift as gs
from genesift.classify.model_file import checksum

MODELS = Path(__file__).parents[1] / "tests" / "data" / "models"
_SEARCH: dict[str, Any] = {"draws": 200, "permutations": 2, "draw_size": 4, "threads": 1}


@cache
def _new_samples() -> pd.DataFrame:
    return gs.read_expression(MODELS / "new_samples.tsv")


@np.errstate(all="ignore")  # a mean of 1e308 is well formed, but overflows
def models(rng: Random, folder: Path) -> None:
    original, path = rng.choice(sorted(MODELS.glob("v*.json"))), folder / "model.json"
    if unsigned := rng.random() < 0.3:
        path.write_bytes(damaged(rng, original.read_bytes()))
    else:
        saved = json.loads(original.read_text())
        for _ in range(rng.choice((1, 1, 2))):
            part = rng.choice([*saved, "rule", "preprocessing", "preprocessing"])
            saved[part] = altered(rng, saved[part])
        path.write_text(json.dumps({**saved, "checksum": checksum(saved)}))
    model = gs.load_classifier(path)
    result = model.classify(_new_samples())
    calls = model.predict(_new_samples()) if unsigned else None
    if calls is not None:
        assert calls.equals(gs.load_classifier(original).predict(_new_samples()))
    for each in (model, result):
        assert each.finding()
        assert each.tables()
    model.save(folder / "again.json")


@cache
def _study() -> tuple[Any, list[str]]:
    return np.random.default_rng(0).normal(size=(12, 16)), ["a", "b"] * 6


@cache
def _shards() -> tuple[list[bytes], str]:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in "12"]
        for number, path in enumerate(paths, 1):
            gs.count_shard(*_study(), shard=(number, 2), checkpoint=path, **_SEARCH)
        return [path.read_bytes() for path in paths], _merged(paths)


def _merged(paths: list[Path]) -> str:
    result = gs.merge_shards(paths, threads=1)
    return result.finding() + "".join(table.to_csv() for table in result.tables().values())


def checkpoints(rng: Random, folder: Path) -> None:
    contents, truth = _shards()
    paths = [folder / "1.npz", folder / "2.npz"]
    for path, content in zip(paths, contents, strict=True):
        path.write_bytes(content)
    if unsigned := rng.random() < 0.3:
        content = bytearray(contents[0])
        content[rng.randrange(len(content))] = rng.randrange(256)
        paths[0].write_bytes(rng.choice((content, damaged(rng, contents[0]))))
    else:
        # The same change in both shards gets past the comparison of the two.
        seed = rng.random()
        for path in paths[: rng.choice((1, 2, 2))]:
            _alter_checkpoint(Random(seed), path)
    if rng.random() < 0.3:
        with suppress(gs.GenesiftError):
            more = {**_SEARCH, "draws": rng.choice((200, 300))}
            gs.count_shard(*_study(), shard=(1, 2), checkpoint=paths[0], **more)
    merged = _merged(paths)
    assert merged == truth or not unsigned


def _alter_checkpoint(rng: Random, path: Path) -> None:
    with np.load(path) as archive:
        arrays = dict(archive)
    if rng.random() < 0.4:
        header = altered(rng, json.loads(arrays["header"].tobytes()))
        arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    else:
        name = rng.choice(list(arrays))
        arrays[name] = altered_array(rng, arrays[name])
    np.savez(path, **arrays)
