"""The superTranscripts as FASTA, and their contigs as GTF."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from isoshift.pairs.alphabets import BASE_LETTERS, UNKNOWN_BASE, decode
from isoshift.pairs.supertranscripts.layout import Layout
from isoshift.pairs.supertranscripts.placing import READ
from isoshift.pairs.supertranscripts.splice_sites import INTRON, Sites, unpacked


def gene_origins(layout: Layout, sites: Sites) -> np.ndarray:
    """Where each gene starts among the introns, and then where the last ends."""
    return layout.gene_starts + sites.added[sites.columns.searchsorted(layout.gene_starts)]


def fasta_records(layout: Layout, sites: Sites, genes: Sequence[str]) -> Iterator[bytes]:
    intron = np.full(INTRON, UNKNOWN_BASE, np.uint8)
    bounds = pairwise(sites.columns.searchsorted(layout.gene_starts).tolist())
    spans = pairwise(layout.gene_starts.tolist())
    for gene, (start, end), (first, last) in zip(genes, spans, bounds, strict=True):
        pieces = []
        for column, inserted in zip(
            sites.columns[first:last], sites.inserted[first:last], strict=True
        ):
            pieces += [layout.bases[start:column], intron]
            pieces += [unpacked(inserted), intron] if inserted > 1 else []
            start = column
        if text := decode(np.concatenate([*pieces, layout.bases[start:end]]), BASE_LETTERS):
            yield b">%s\n%s\n" % (gene.encode(), text)


def gtf_lines(
    layout: Layout, sites: Sites, genes: Sequence[str], contig_ids: Sequence[str]
) -> Iterator[bytes]:
    from isoshift.pairs.supertranscripts.bam_kernels import add_introns

    origins, blocks, plain = gene_origins(layout, sites), layout.blocks, np.zeros(1, READ)[0]
    spans = np.column_stack([blocks["column"], blocks["column"] + blocks["length"]])
    edges = np.empty(2 * (len(sites.columns) + len(blocks)), np.int64)
    for number in np.lexsort((layout.contigs["rank"], layout.contigs["gene"])):
        contig = layout.contigs[number]
        own, gene = spans[contig["first_block"] : contig["last_block"]], contig["gene"]
        exons = edges[: add_introns(plain, own, *sites, edges)] - origins[gene]
        # A quotation mark or a semicolon would end the attribute.
        name = contig_ids[number].replace('"', "%22").replace(";", "%3B")
        strand = "+" if layout.is_oriented[gene] else "."
        rest = f'.\t{strand}\t.\tgene_id "{genes[gene]}"; transcript_id "{name}";'
        for start, end in exons.reshape(-1, 2).tolist():
            yield f"{genes[gene]}\tisoshift\texon\t{start + 1}\t{end}\t{rest}\n".encode()
