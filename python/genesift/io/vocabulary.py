"""What the usual names of columns and rows mean, whatever their case and punctuation."""

import re
from collections.abc import Callable

_PUNCTUATION = re.compile(r"[\W_]+")


def bare(name: str) -> str:
    """A name without case, spaces or punctuation."""
    return _PUNCTUATION.sub("", name.casefold())


def _any_of(patterns: str) -> Callable[[str], bool]:
    """A test of a name's `bare` form against these patterns."""
    pattern = re.compile("|".join(patterns.split()))
    return lambda name: pattern.fullmatch(bare(name)) is not None


names_genes = _any_of(
    """ids? idref uid uniqid y?orf names? rownames? index unnamed0 identifier accession
    (ncbi|entrez|hugo|hgnc|mgi|ensembl|external|official|pr|ilmn)?(gene|symbol)(id|name|symbol)?s?
    (probe|probeset|transcript|transcriptcluster|feature|protein|mirna|clone|row)(id|name)?s?
    (target|tracking|tag|spot|otu|locus|affy|image|arrayaddress)id gene(accession)?(number)?
    (entrez|ensembl|refseq|uniprot|genbank|locuslink|hgnc|unigene)(id)?
    (hybridization|compositeelement|reporter|scan)ref"""
)
describes_genes = _any_of("(gene|probe)?(description|desc|descr|title|annotation|definition)")
names_symbols = _any_of(".*symbol .*genename name identifier")
places_genes = _any_of("chr chrom chromosome(name)? seqnames? strand gid")
measures_genes = _any_of(
    """(gene|exon|exonic|transcript|effective|eff|feature)?(length|width)(bp|kb)? genesize
    (gene|tx|chrom)?(start|end|stop)(pos|position|bp)? position pos"""
)
"""Annotation if its values are whole; a time course may have samples called Start and End."""
annotates_genes = _any_of(
    """gweight gorder cytoband (gene|transcript)?biotype genetype gc(content|percent)?
    (gene|transcript|effective|eff)length basemean aveexpr (row)?(mean|average|sum|total)
    log2?(fc|foldchange) foldchange lfcse p(val|value|adj) adjp(val|value)? q(val|value) fdr
    notes? comments? .*detection(pval|pvalue)?[0-9]* (abs)?call[0-9]*"""
)

names_samples = _any_of(
    """(sample|patient|subject|specimen|array|chip|library|run|cell|cellline|case|donor)s?(id|name)s?
    samples? patients? subject specimen array run barcode gsm geoaccession file(name)?"""
)
names_the_class = _any_of("class(es)? labels? classlabels?")
names_a_class = _any_of(
    """class(es)? labels? classlabels? groups? conditions? phenotypes? diagnosis outcome response
    status (sample|cancer|tumou?r|cell|sub)?type treatment tissue disease(state)? target y"""
)
_COVARIATES = "batch sex gender age replicate split"
names_a_covariate = _any_of(_COVARIATES)
annotates_samples = _any_of(f"{_COVARIATES} stage grade")

ARRAY_WEIGHT_ROWS = ("EWEIGHT", "EORDER")
CLASS_ROWS = frozenset(
    {"class", "classes", "label", "labels", "group", "condition", "phenotype", "batch"}
)
SUMMARY_ROWS = frozenset(
    {"total", "totals", "sum", "grand total", "total:"}
    | {"no_feature", "ambiguous", "too_low_aqual", "not_aligned", "alignment_not_unique"}
    | {"n_unmapped", "n_multimapping", "n_nofeature", "n_ambiguous"}
)
"""Rows that are not genes, in lower case: a spreadsheet's, early HTSeq's and STAR's."""
