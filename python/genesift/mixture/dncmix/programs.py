"""Running a DNC-MIX program: its files in, one fit, and its files out."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from genesift._runtime import seeds
from genesift.errors import DataError
from genesift.io.text import FilePath
from genesift.matrix import Classes, Matrix, as_matrix
from genesift.mixture.dncmix import inputs
from genesift.mixture.dncmix.outputs import format_start, require_apart, write_results
from genesift.mixture.fit import MixtureFit, fit_mixture
from genesift.mixture.problem import MAX_COMPONENTS

SEED_LIMIT = 2_000_000_000


def run_program(program: str, files: Mapping[str, FilePath], **options: Any) -> MixtureFit:
    """Read every input, fit, and only then append to `OUT` and `PRED`.

    Args:
        program: Its original name, such as "MIXT_read_start".
        files: Its arguments by their original names, such as "header_train" and "OUT".
        **options: Passed to `fit_mixture`.
    """
    reads_start, trains = program.endswith("read_start"), "train" in files
    outputs = {name: Path(files[name]) for name in ("OUT", "PRED", "seed_out") if name in files}
    if not reads_start and not Path(files["start"]).exists():
        outputs["start"] = Path(files["start"])
    require_apart(outputs, {name: path for name, path in files.items() if name not in outputs})

    if trains:
        header = inputs.read_header_train(files["header_train"])
        codes = np.array(header.codes, dtype=np.uint8)
        options["train"] = _samples(files["train"], header, training=True)
        options["labels"] = Classes(tuple(range(1, header.classes + 1)), codes)
    else:
        header = inputs.read_header_notrain(files["header_notrain"])
    _check_components(program, header)
    test = _samples(files["test"], header, training=False)
    truths, genes = (
        inputs.read_true_class(files["true_class"], header),
        inputs.read_number(files["G"]),
    )
    if reads_start:
        options["start"] = inputs.read_start(files["start"], header)
    if "seed_in" in files:
        options["seed"] = inputs.read_number(files["seed_in"])
        inputs.require_replaceable_seed(outputs["seed_out"])

    fit = fit_mixture(test, header.components, **options)

    accuracy = (truths == fit.labels.to_numpy()).mean(axis=1).max()
    scores = " ".join(f"{x:.6f}" for x in (fit.aic, fit.bic, accuracy, fit.log_likelihood))
    appended = [
        (outputs["OUT"], f"{header.components} {scores} {genes}\n"),
        (outputs["PRED"], " ".join(map(str, [genes, *fit.labels])) + "\n"),
    ]
    replaced = [(outputs["start"], format_start(*fit.start))] if "start" in outputs else []
    if "seed_out" in outputs:
        replaced.append((outputs["seed_out"], f"{_next_seed(options['seed'])}\n"))
    write_results(appended, replaced)
    return fit


def _samples(path: FilePath, header: inputs.Header, *, training: bool) -> Matrix:
    return replace(
        as_matrix(inputs.read_samples(path, header, training=training)), source=str(path)
    )


def _check_components(program: str, header: inputs.Header) -> None:
    unknown = header.components - header.classes
    if header.components > MAX_COMPONENTS:
        raise DataError(
            f"{header.path} asks for {header.components:,} components, but the limit is "
            f"{MAX_COMPONENTS:,}."
        )
    if program == "MIXT_train_start" and unknown:
        raise DataError(
            f"{header.path} says U = {unknown}, but {program} can start only the known classes. "
            "Set U to 0, or use MIXT_multirandom_start."
        )
    if "multirandom" in program and unknown > header.tested:
        raise DataError(
            f"{header.path} asks for {unknown} new classes among T = {header.tested} samples. "
            "Ask for fewer."
        )


def _next_seed(seed: int) -> int:
    return int.from_bytes(seeds.key(seed, "next seed")) % (SEED_LIMIT - 1) + 1
