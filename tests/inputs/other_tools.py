"""One small study, written as each neighbouring tool writes it.

Every gene has three exons. The middle one of HOST is skipped in group B, and NESTED, which lies
in HOST's first intron, only rises.
"""

import numpy as np

SAMPLES = ["A1", "A2", "A3", "B1", "B2", "B3"]
EXONS = {"HOST": [(1001, 1200), (6001, 6100), (7001, 7300)]}
EXONS["NESTED"] = [(2001, 2200), (3001, 3100), (4001, 4300)]
for n in range(1, 21):
    EXONS[f"G{n}"] = [(20_000 * n + start, 20_000 * n + end) for start, end in EXONS["NESTED"]]
STRAND = {gene: "-+"[n % 3 != 2] for n, gene in enumerate(EXONS)}


def _draw():
    random, reads = np.random.default_rng(0), {}
    for gene in EXONS:
        level = np.repeat([300, 3000 if gene == "NESTED" else 300], 3)
        share = np.repeat([0.8, 0.2 if gene == "HOST" else 0.8], 3)
        reads[gene] = random.poisson(level * np.array([share, share, 1 - share]))
    return reads


READS = _draw()
"""Of the junctions into, out of and over the middle exon, in each sample."""
JUNCTIONS = [
    (gene, exons[left][1] + 1, exons[right][0] - 1, STRAND[gene], reads)
    for gene, exons in EXONS.items()
    for (left, right), reads in zip([(0, 1), (1, 2), (0, 2)], READS[gene], strict=True)
]
TRANSCRIPTS = [
    (gene, f"{gene}_{name}", READS[gene][row])
    for gene in EXONS
    for name, row in (("long", 0), ("short", 2))
]


def lines(rows, separator="\t"):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


GTF = lines(
    ("1", "x", "exon", *exon, ".", STRAND[gene], ".", attributes)
    for gene, exons in EXONS.items()
    for name, own in (("long", exons), ("short", exons[::2]))
    for attributes in [f'gene_id "{gene}"; transcript_id "{gene}_{name}"; gene_name "n{gene}";']
    for exon in own
)


def each_sample(name, row, source, header=""):
    return {
        name.format(sample): header + lines(row(*each[:-1], each[-1][n]) for each in source)
        for n, sample in enumerate(SAMPLES)
    }


def star(name="{}_SJ.out.tab"):
    def row(gene, start, end, strand, reads):
        return "chr1", start, end, ".+-".index(strand), 1, 1, reads, 7, 38

    return each_sample(name, row, JUNCTIONS)


def regtools(strands="+-"):
    def row(gene, start, end, strand, reads):
        span = start - 1 - 30, end + 45
        blocks = "255,0,0", 2, "30,45", f"0,{end - span[0]}"
        return "chr1", *span, "JUNC1", reads, strands[strand == "-"], *span, *blocks

    return each_sample("{}.junc.gz", row, JUNCTIONS, 'track name=junctions description="x"\n')


def junc():
    def row(gene, start, end, strand, reads):
        return "chr1", start - 1, end, ".", reads, strand

    return each_sample("{}.bam.junc", row, JUNCTIONS)


def jcounts():
    sites = [f"Site{end}_{name}" for end in "12" for name in ("chr", "location", "strand")]
    rows = [
        ("NA", "NA", "chr1", start - 1, "NA", "chr1", end + 1, "NA", *reads)
        for _, start, end, _, reads in JUNCTIONS
    ]
    header = ["PrimaryGene", "SecondaryGenes", *sites, *(f"x/{name}.bam" for name in SAMPLES)]
    return {"counts.jcounts": lines([header, *rows])}


def leafcutter(first=(), cell="{}"):
    rows = [
        (f"chr1:{start - 1}:{end + 1}:clu_{n // 3}_{strand}", *map(cell.format, reads))
        for n, (_, start, end, strand, reads) in enumerate(JUNCTIONS)
    ]
    return {"perind.counts.gz": lines([[*first, *(f"{s}.bam" for s in SAMPLES)], *rows], " ")}


def rmats_table(places, rows, prefixes=("IJC", "SJC")):
    counts = [f"{prefix}_SAMPLE_{group}" for group in "12" for prefix in prefixes]
    header = ["ID", "GeneID", "geneSymbol", "chr", "strand", *places.split(), "ID", *counts]
    return lines([[*header, "IncFormLen", "PValue"], *([*row, 99, "NA"] for row in rows)])


def rmats():
    rows = []
    for n, (gene, exons) in enumerate(EXONS.items()):
        places = [place for start, end in (exons[1], *exons[::2]) for place in (start - 1, end)]
        counts = [
            ",".join(map(str, READS[gene][row, at : at + 3])) for at in (0, 3) for row in (0, 2)
        ]
        rows.append((n, f'"{gene}"', "NA", "chr1", STRAND[gene], *places, n, *counts))
    names = "exonStart_0base exonEnd upstreamES upstreamEE downstreamES downstreamEE"
    return {"SE.MATS.JC.txt": rmats_table(names, rows)}


def salmon():
    def row(gene, name, reads):
        return name, 600, 451.25, 1.5, f"{reads + 0.125:.3f}"

    header = "Name\tLength\tEffectiveLength\tTPM\tNumReads\n"
    return each_sample("{}/quant.sf", row, TRANSCRIPTS, header)


def kallisto():
    def row(gene, name, reads):
        return name, 600, 451.25, reads, 1.5

    header = "target_id\tlength\teff_length\test_counts\ttpm\n"
    return each_sample("{}/abundance.tsv", row, TRANSCRIPTS, header)


def rsem():
    def row(gene, name, reads):
        return name, gene, 600, 451.25, f"{reads:.2f}", 1.5, 2.5, 50.0

    header = "transcript_id gene_id length effective_length expected_count TPM FPKM IsoPct\n"
    return each_sample("{}.isoforms.results", row, TRANSCRIPTS, header.replace(" ", "\t"))


def matrix(first=("",)):
    rows = [(name, *reads) for _, name, reads in TRANSCRIPTS]
    return {"x.isoform.counts.matrix": lines([[*first, *SAMPLES], *rows])}
