"""Rewrite the reference parts of docs/cli.md and docs/api.md from click and the docstrings."""

import ast
import inspect
import pkgutil
import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import click

from genesift.cli import genesift
from genesift.cli.params import HEADINGS, option_sections

DOCS = Path(__file__).parents[1] / "docs"
MARK = "<!-- scripts/reference.py writes the rest of this page. -->"
API = {
    "Reading": "read_expression read_labels io.read_sheet io.labels.read_class_vector "
    "read_fasta read_regions inspect_table inspection.Inspection",
    "Selecting genes": "select_genes selection.Selection Checkpoint count_shard selection.Shard "
    "merge_shards find_pairs pairs.PairsResult",
    "Classifying": "validate validation.Validation train_classifier load_classifier classify.Model "
    "classify.Predictions",
    "Discovering classes": "discover_classes mixture.Discovery fit_mixture mixture.MixtureFit",
    "Clustering": "qt_clusters qt.Clusters neighbors find_neighbors qt.Neighbors qt.Null "
    "kmeans_clusters kmeans.KMeansResult annotation.AnnotatedClusters",
    "Motifs": "find_motifs simple_consensus compare_motifs motif.MotifList motif.Motif motif.Match "
    "motif.MotifResult",
    "PBS codes": "train_pbs_code load_pbs_code pbs.untrained_pbs_code pbs.read_stats pbs.PbsCode "
    "pbs.Errors pbs.Step pbs.Summary pbs.read_tree_model pbs.TreeModel pbs.score_matrix "
    "pbs.score_rows",
    "scikit-learn estimators": "estimators.LdaClassifier estimators.GeneSelector "
    "estimators.MixtureClassifier",
    "Shared types": "preprocess.PreprocessOptions result.Result notes.Note",
    "Errors": "GenesiftError DataError LimitError OptionError OutputError GenesiftWarning",
}
"""The names under `genesift`, by heading."""

Row = tuple[str, ...]


def table(header: Row, rows: Iterable[Row]) -> str:
    lines = [header, ("---",) * len(header), *rows]
    cells = ([cell.replace("|", r"\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def link(heading: str) -> str:
    slug = re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
    return f"[{heading}](#{slug})"


def commands(context: click.Context) -> Iterator[click.Context]:
    """The context of every command below this one, each group before its members."""
    if isinstance(group := context.command, click.Group):
        for name in group.list_commands(context):
            inner = click.Context(group.get_command(context, name), context, name)
            yield inner
            yield from commands(inner)


def option_rows(context: click.Context) -> dict[str, dict[str, Row]]:
    """By heading and name: each option's flags, meaning and default."""

    def row(option: click.Option) -> Row:
        flags, text = option.get_help_record(context)
        meaning, _, extra = text.partition("  [")
        default = re.search(r"(?<=default: ).*(?=])|required", extra)
        return f"`{flags}`", meaning, default[0] if default else ""

    return {
        heading: {option.opts[-1]: row(option) for option in options if "--help" not in option.opts}
        for heading, options in option_sections(context).items()
    }


def cli_reference() -> Iterator[str]:
    header = ("Option", "Meaning", "Default")
    root = click.Context(genesift, info_name="genesift", **genesift.context_settings)
    options = {context: option_rows(context) for context in commands(root)}
    shared = {}
    for heading in HEADINGS.values():
        seen = Counter(item for rows in options.values() for item in rows.get(heading, {}).items())
        shared[heading] = {
            name: max((item for item in seen if item[0] == name), key=seen.get)[1]
            for name, _ in seen
        }
        yield from (f"## {heading}", table(header, shared[heading].values()))
    yield "## Commands"
    top = [context for context in options if context.parent is root]
    yield table(("Command", "Job"), ((link(c.command_path), c.command.short_help) for c in top))
    for context, sections in options.items():
        usage = " ".join([context.command_path, *context.command.collect_usage_pieces(context)])
        yield f"{'###' if context in top else '####'} {context.command_path}"
        yield from (f"```text\n{usage}\n```", inspect.cleandoc(context.command.help))
        own, also = list(sections.pop("Options").values()), []
        for heading, rows in sections.items():
            own += [row for name, row in rows.items() if row != shared[heading][name]]
            lacking = ", ".join(f"`{name}`" for name in shared[heading] if name not in rows)
            also.append(f"- {link(heading)}" + (f", without {lacking}" if lacking else ""))
        yield from [table(header, own)] * bool(own)
        yield from ["It also takes:", "\n".join(also)] * bool(also)


def signature(name: str, call: Any) -> str:
    """The arguments with their defaults, and the result's type as the source spells it."""
    parameters = inspect.signature(call).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    text = f"{name}{inspect.Signature(bare)}"
    if inspect.isfunction(call):
        returns = ast.parse(textwrap.dedent(inspect.getsource(call))).body[0].returns
        text += " -> " + ast.unparse(returns).strip("'")
    return f"```py\n{textwrap.fill(text, 96, subsequent_indent='    ')}\n```"


def docstring(text: str) -> Iterator[str]:
    """The paragraphs of a docstring, with its lists of arguments and fields as tables."""
    for paragraph in inspect.cleandoc(text).split("\n\n"):
        title, _, body = paragraph.partition(":\n")
        if kind := {"Args": "Argument", "Attributes": "Field", "Raises": "Raises"}.get(title):
            entries = re.findall(r"^    (\S.*?): (.*(?:\n     .*)*)", body, re.MULTILINE)
            yield table((kind, "Meaning"), ((f"`{n}`", " ".join(t.split())) for n, t in entries))
        else:
            yield f"Returns: {' '.join(body.split())}" if title == "Returns" else paragraph


def members(owner: type) -> Iterator[str]:
    """A class's own documented properties and methods."""
    public = {name: m for name, m in vars(owner).items() if name[0] != "_" and m.__doc__}
    rows = [
        (f"`{name}`", " ".join(member.__doc__.split()))
        for name, member in public.items()
        if isinstance(member, property | cached_property)
    ]
    yield from [table(("Property", "Meaning"), rows)] * bool(rows)
    for name, member in public.items():
        if inspect.isfunction(member):
            yield signature(f"{owner.__name__}.{name}", member)
            yield from docstring(member.__doc__)


def api_reference() -> Iterator[str]:
    yield "## Index"
    index = {
        heading: ", ".join(link(name.split(".")[-1]) for name in names.split())
        for heading, names in API.items()
    }
    yield table(("Topic", "Names"), index.items())
    for heading, names in API.items():
        yield f"## {heading}"
        for name in names.split():
            thing, path = pkgutil.resolve_name(f"genesift.{name}"), f"genesift.{name}"
            yield f"### {name.split('.')[-1]}"
            is_called = inspect.isfunction(thing) or name.startswith(("Checkpoint", "estimators"))
            yield signature(path, thing) if is_called else f"`{path}`{bases(thing)}"
            yield from docstring(thing.__doc__)
            if inspect.isclass(thing):
                yield from members(thing)


def bases(owner: type) -> str:
    parent = owner.__bases__[0]
    if issubclass(owner, tuple):
        return f", a named tuple of {', '.join(f'`{field}`' for field in owner._fields)}."
    return "" if parent.__name__ in ("object", "dict", "ABC") else f", a `{parent.__name__}`."


def pages() -> dict[Path, str]:
    """Each page as it should be: its own text down to the mark, then the reference."""
    parts = {DOCS / "cli.md": cli_reference(), DOCS / "api.md": api_reference()}
    return {
        page: "\n\n".join([page.read_text("utf-8").partition(MARK)[0] + MARK, *blocks]) + "\n"
        for page, blocks in parts.items()
    }


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, "utf-8")
