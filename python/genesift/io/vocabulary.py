"""What the usual names of columns and rows mean, whatever their case and punctuation."""

import re
from collections.abc import Callable, Collection, Sequence
from functools import cache, lru_cache

_PUNCTUATION = re.compile(r"[\W_]+")
_ENDS_IN_ID = re.compile(r"(?:^|[\W_])[Ii][Dd]s?$|[a-z]I[Dd]s?$")


@lru_cache(maxsize=4096)
def bare(name: str) -> str:
    """A name without case, spaces or punctuation."""
    return _PUNCTUATION.sub("", name.casefold())


def position_of(asked: object, names: Sequence[str]) -> int | None:
    """Where the name that a user typed is: spelt exactly, or else as `bare` has it."""
    found = (
        at for same in (str, bare) for at, n in enumerate(names) if same(n) == same(str(asked))
    )
    return next(found, None)


def _any_of(patterns: str) -> Callable[[str], bool]:
    """A test of a name's `bare` form against these patterns."""
    compiled = cache(lambda: re.compile("|".join(patterns.split())))
    return lambda name: compiled().fullmatch(bare(name)) is not None


_GENES = """ids? idref uid uniqid y?orf names? rownames? index unnamed0 identifier accession
    (ncbi|entrez|hugo|hgnc|mgi|ensembl|external|official|pr|ilmn)?(gene|symbol)(id|name|symbol)?s?
    (probe|probeset|transcript|transcriptcluster|feature|protein|mirna|clone|row)(id|name)?s?
    (target|tracking|tag|spot|otu|locus|affy|image|arrayaddress)id gene(accession)?(number)?
    (entrez|ensembl|refseq|uniprot|genbank|locuslink|hgnc|unigene)(id)?
    (hybridization|compositeelement|reporter|scan)ref"""
_DESCRIPTIONS = "(gene|probe)?(description|desc|descr|title|annotation|definition)"
_PLACES = "chr chrom chromosome(name)? seqnames? strand gid"

names_genes = _any_of(_GENES)
_SYMBOLS = [
    _any_of(".*symbols?"),
    _any_of(".*genenames? featurename"),
    _any_of("ilmngene identifier genes?"),
]
"""The best first: a table with a symbol column may call a gene's full title its name."""
_NO_SYMBOL = {"-", "--", "---", "NA", "na", "N/A", "null", "nan", "None", "<NA>", ".", "-666"}
describes_genes = _any_of(_DESCRIPTIONS)
places_genes = _any_of(_PLACES)
_annotates_genes = _any_of(
    f"""{_GENES} {_DESCRIPTIONS} {_PLACES}
    gweight gorder cytoband (gene|transcript)?biotype genetype gc(content|percent)? genesize
    .*(length|width)(bp|kb)? (gene|tx|chrom)(start|end|stop).* (start|end|stop)(pos|position|bp)
    position basemean aveexpr (row)?(mean|average|sum|total) totalcounts? (ave)?logcpm lfcse
    (log2?fc|(log2?)?foldchange|pvalue|padj|adjpval|qvalue|fdr).* pval adjp qval
    notes? comments? .*detection(pval|pvalue)?[0-9]* class(es)? labels? classlabels?"""
)
may_annotate_genes = _any_of("start end stop pos len tss t b f z p lr stat score rank sd var")
"""These are annotation only if unlike the samples, which may be called Start and End, or A to F."""
names_a_measure = _any_of(
    """intensity lfq ibaq abundances? peptides psms coverage spectral counts? reads [fr]pkm tpm cpm
    raw norm normali[sz]ed signal pval pvalue stderr stdev numreads (est|expected)counts?
    (tpm|fpkm|fpkmuq)?unstranded stranded(first|second)"""
)

names_samples = _any_of(
    """(sample|patient|subject|specimen|array|chip|library|run|cell|cellline|case|donor)s?(id|name)s?
    samples? patients? subject specimen array run barcode gsm geoaccession file(name)? cellline
    (depmap|model|participant|individual)id"""
)
names_the_class = _any_of("class(es)? labels? classlabels?")
names_a_class = _any_of(
    """class(es)? labels? classlabels? groups? conditions? phenotypes? diagnosis outcome response
    status (sample|cancer|tumou?r|cell|sub)?type treatment tissue disease(state)? target y"""
)
_COVARIATES = """(batch|lane|plate|run|flowcell|slide|donor|patient|subject|individual)(id|number)?
    sex gender age dye rep(licate)? split"""
names_a_covariate = _any_of(_COVARIATES)
annotates_samples = _any_of(
    f"""{_COVARIATES} stage grade event time
    (os|dfs|pfs|rfs|dss|pfi|dmfs)(months|days|time|status|event)?
    (overall)?survival.* vitalstatus daysto.* ageat.*"""
)

CLASS_ROWS = frozenset(
    {"class", "classes", "label", "labels", "group", "condition", "phenotype", "batch"}
)
SUMMARY_ROWS = frozenset(
    {"total", "totals", "sum", "grand total", "total:", "eweight", "eorder"}
    | {"no_feature", "ambiguous", "too_low_aqual", "not_aligned", "alignment_not_unique"}
    | {"n_unmapped", "n_multimapping", "n_nofeature", "n_ambiguous"}
)
"""Rows that are not genes, in lower case: a spreadsheet's, TreeView's, HTSeq's and STAR's."""


def symbol_column(names: Sequence[str]) -> int | None:
    """The position of the heading that best promises gene symbols."""
    return next((at for test in _SYMBOLS for at, name in enumerate(names) if test(str(name))), None)


def as_symbol(cell: str) -> str:
    """The first symbol of a cell such as `DDR1 /// MIR4640`, or nothing if it has none."""
    symbol = cell.partition("//")[0].strip()
    return "" if symbol in _NO_SYMBOL else symbol


def names_ids(name: str) -> bool:
    return names_genes(name) or bool(_ENDS_IN_ID.search(name))


def annotates_genes(name: str) -> bool:
    """Whether a column of this name is no sample, whatever it holds."""
    return _annotates_genes(name) or bool(_ENDS_IN_ID.search(name))


def rows_called(names: list[str], words: Collection[str]) -> set[int]:
    """The rows with one of these names in any case, and HTSeq's, which start with `__`."""
    spellings = {
        spell(word) for word in words for spell in (str, str.upper, str.title, str.capitalize)
    }
    if spellings.isdisjoint(names) and "\n__" not in "\n" + "\n".join(names):
        return set()
    return {row for row, name in enumerate(names) if name.lower() in words or name[:2] == "__"}
