"""Names that a page, a figure or a formula parser could take for something else."""

GENES = [
    "<script>hit=1</script>",
    "a&b &amp;",
    "$x^2$ \\frac",
    "基因一",
    "_hidden",
    'say " id="x" url(#y)',
    "גן γ-глобин",
    "{{ 7 * 7 }}",
]
SAMPLES = ["</svg><b>", "$5 or $6", "サンプル", "a long sample name, " * 6 + "end"]
CLASSES = ["<i>one</i>", "_two $a$", "三"]
DESCRIPTION = '</td></script><img src=x onerror="hit=1"> & <!-- more'
