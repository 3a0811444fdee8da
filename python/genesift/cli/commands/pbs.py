"""`genesift pbs`: PHAST's pbsTrain, pbsEncode, pbsDecode and pbsScoreMatrix."""

from __future__ import annotations

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from genesift._options import PBS_BYTES
from genesift.cli.params import Count, InputFile, InputPath
from genesift.cli.run import quiet_option, seed_option, threads_option

if TYPE_CHECKING:
    from genesift.pbs import PbsCode, Summary

# Unlike `InputFile`, this does not copy a pipe to disk first.
STREAM = click.Path(exists=True, dir_okay=False, readable=False, allow_dash=True)

discard_gaps_option = click.option("-G", "--discard-gaps", is_flag=True, help="Leave out gaps.")


@click.group("pbs")
def command() -> None:
    """Store probabilistic sequences in a byte or so per position."""


@command.command()
@click.argument("stats", type=InputFile(), required=False)
@click.option(
    "-n",
    "--nrows",
    type=int,
    help="Rows of the grid in each dimension.  [default: 1 for one byte; by the data for more; "
    "the most that fit with -G or -x]",
)
@click.option("-b", "--nbytes", default=PBS_BYTES, help="Bytes per position, from 1 to 4.")
@click.option("-G", "--no-greedy", is_flag=True, help="Give each region just its mean as a letter.")
@click.option(
    "-x",
    "--no-train",
    "dimension",
    type=click.IntRange(min=2),
    metavar="DIM",
    help="Use no data: give each region in DIM dimensions its centre as a letter.",
)
@click.option(
    "-l",
    "--log",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write each step's region and error to this file.",
)
@click.option("--no-prior", is_flag=True, help="Spend no letters on vectors unlike those in STATS.")
@seed_option
@threads_option
@quiet_option
def train(
    stats: InputPath | None,
    nrows: int | None,
    nbytes: int,
    no_greedy: bool,
    dimension: int | None,
    log: Path | None,
    no_prior: bool,
    seed: int,
    threads: int | None,
    quiet: bool,
) -> None:
    """Train a code, and print it.

    STATS has a count and a probability vector on each line, as from `prequel --suff-stats`.
    """
    from genesift.io.atomic import writing
    from genesift.pbs import read_stats, train_pbs_code, untrained_pbs_code
    from genesift.pbs.files import log_text

    if log and stats and log.is_file() and log.samefile(stats):
        raise click.UsageError("--log names the STATS file, which it would overwrite.")
    if dimension is not None:
        code = untrained_pbs_code(dimension, nrows=nrows, nbytes=nbytes)
    elif stats is None:
        raise click.UsageError("Give a STATS file, or --no-train DIM.")
    else:
        code = train_pbs_code(
            read_stats(stats),
            nrows=nrows,
            nbytes=nbytes,
            greedy=not no_greedy,
            prior=not no_prior,
            seed=seed,
            threads=threads,
            progress=not quiet,
        )
    try:
        click.echo(code.to_text(), nl=False)
    finally:
        if log:
            # Not replaced atomically, because the log may be a device such as /dev/stderr.
            with writing(log):
                log.write_text(log_text(code.steps))


@command.command()
@click.argument("probs", type=STREAM)
@click.argument("code_file", metavar="CODE", type=InputFile())
@discard_gaps_option
@threads_option
@quiet_option
def encode(
    probs: str, code_file: InputPath, discard_gaps: bool, threads: int | None, quiet: bool
) -> None:
    """Encode probability vectors, and print the bytes.

    PROBS has a vector on each line, or - for a gap.
    """
    from genesift.pbs import load_pbs_code

    if sys.stdout.isatty():
        raise click.UsageError("The output is binary. Send it to a file, as in: > sequence.bin")
    _check_one_stdin(probs, code_file)
    code = load_pbs_code(code_file)
    output = sys.stdout.buffer
    summary = code.encode_file(probs, output, discard_gaps=discard_gaps, threads=threads)
    output.flush()
    if not quiet:
        _show(code, summary, discard_gaps)


@command.command()
@click.argument("binary", type=STREAM)
@click.argument("code_file", metavar="CODE", type=InputFile())
@click.option("-s", "--start", type=Count(), default=1, help="First position, counting gaps.")
@click.option("-e", "--end", type=Count(), help="Last position.  [default: the file's last]")
@discard_gaps_option
@click.option("--threads", type=int, hidden=True, expose_value=False)
@quiet_option
def decode(
    binary: str, code_file: InputPath, start: int, end: int | None, discard_gaps: bool, quiet: bool
) -> None:
    """Decode bytes, and print a probability vector for each position."""
    from genesift.pbs import load_pbs_code

    _check_one_stdin(binary, code_file)
    code = load_pbs_code(code_file)
    output = sys.stdout.buffer
    summary = code.decode_file(binary, output, start=start, end=end, discard_gaps=discard_gaps)
    output.flush()
    if not quiet:
        _show(code, summary, discard_gaps)


@command.command("score-matrix")
@click.argument("model_file", metavar="MODEL", type=InputFile())
@click.argument("code_file", metavar="[CODE]", type=InputFile(), required=False)
@click.option(
    "-t",
    "--branch-length",
    "lengths",
    type=float,
    multiple=True,
    help="Give it once for each matrix.  [default: each branch of the model's tree]",
)
@click.option("-H", "--half-pbs", is_flag=True, help="Score letters against bases.")
@click.option("-N", "--no-pbs", is_flag=True, help="Score bases against bases, with no CODE.")
@click.option("--threads", type=int, hidden=True, expose_value=False)
@click.option("-q", "--quiet", is_flag=True, hidden=True, expose_value=False)
def score_matrix(
    model_file: InputPath,
    code_file: InputPath | None,
    lengths: tuple[float, ...],
    half_pbs: bool,
    no_pbs: bool,
) -> None:
    """Print log-odds scores for aligning the letters of a code.

    MODEL is a .mod file from PHAST's phyloFit.
    """
    from genesift.errors import DataError
    from genesift.pbs import load_pbs_code, read_tree_model, score_rows
    from genesift.pbs.files import score_lines

    if half_pbs and no_pbs:
        raise click.UsageError("Give --half-pbs or --no-pbs, not both.")
    if not no_pbs and code_file is None:
        raise click.UsageError("Give a CODE file, or --no-pbs.")
    model = read_tree_model(model_file)
    code = None if no_pbs or code_file is None else load_pbs_code(code_file)
    if not (lengths := lengths or model.branch_lengths):
        raise DataError(f"{model_file} has no tree with branch lengths. Give --branch-length.")
    rows_at = partial(score_rows, model, code=code, half=half_pbs)
    for length in lengths:
        rows_at(length)  # checks its arguments before anything is printed
    code_name = None if no_pbs else str(code_file)
    for line in score_lines(lengths, rows_at, str(model_file), model.alphabet, code_name, half_pbs):
        sys.stdout.buffer.write(line.encode(errors="surrogateescape"))


def _check_one_stdin(stream: str, code_file: InputPath) -> None:
    if stream == "-" and code_file.name == "standard input":
        raise click.UsageError("Only one of the two files can be standard input (-).")


def _show(code: PbsCode, summary: Summary, discarded: bool) -> None:
    lines = [
        f"Dimensions: {code.dimension}",
        f"Rows per dimension: {code.nrows}",
        f"Code size: {code.size}",
        f"Bytes per vector: {code.nbytes}",
        f"Vectors processed: {summary.vectors}",
        f"Gaps: {summary.gaps}{' (discarded)' if discarded else ''}",
    ]
    if summary.error is not None:
        lines.append(f"Average approximation error: {summary.error:z.6f} bits")
    click.echo("\n".join(lines), err=True)
