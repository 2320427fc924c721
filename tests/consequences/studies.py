"""Made-up coding genes, and reads or rMATS tables for any annotation."""

import random
from collections import Counter, defaultdict
from itertools import groupby

import pandas as pd
import pysam

from tests.consequences.translation import CODE, PAIRS, Transcript

SHEET = pd.DataFrame({"sample": ["a1", "a2", "b1", "b2"], "group": ["a", "a", "b", "b"]})
SENSE = [codon for codon, residue in CODE.items() if residue != "*"]
READ, FLANK = 70, 9
RMATS_KINDS = {"cassette_exon": "SE", "intron_retention": "RI", "mutually_exclusive_exons": "MXE"}
RMATS_KINDS |= {"alt_donor": "A5SS", "alt_acceptor": "A3SS"}
FLANKS = "upstreamES upstreamEE downstreamES downstreamEE"
RMATS_COLUMNS = {
    "SE": f"exonStart_0base exonEnd {FLANKS}",
    "RI": f"riExonStart_0base riExonEnd {FLANKS}",
    "MXE": f"1stExonStart_0base 1stExonEnd 2ndExonStart_0base 2ndExonEnd {FLANKS}",
    **dict.fromkeys(
        ["A5SS", "A3SS"], "longExonStart_0base longExonEnd shortES shortEE flankingES flankingEE"
    ),
}


def make_genes(count, seed=0):
    """A contig, and for each gene a coding transcript with three variants of it."""
    chance, contig, transcripts = random.Random(seed), "", []
    for number in range(count):
        bases, exons, start = _make_gene(chance)
        strand, offset, size = "+-"[number % 2], len(contig), len(bases)
        contig += bases if strand == "+" else "".join(map(PAIRS.get, bases))[::-1]
        places = chance.sample(range(1, len(exons) - 2, 3), 2)
        isoforms = [exons, *(_variant(exons, place, chance) for place in places)]
        for index, own in enumerate(isoforms):
            own = own if strand == "+" else [(size + 1 - b, size + 1 - a) for a, b in own[::-1]]
            own = [(offset + a, offset + b) for a, b in own]
            first = offset + (start if strand == "+" else size + 1 - start)
            transcripts.append((f"g{number}.{index}", f"g{number}", strand, own, first))
    return contig, [_with_cds(contig, *own) for own in transcripts]


def _make_gene(chance):
    """Every intron has spare GT and AG sites, 9 to 41 bases in, and the ends of a hidden exon."""

    def letters(count):
        return "".join(chance.choices("ACGT", k=count))

    lengths = [chance.randint(90, 150) for _ in range(9)]
    leader, trailer = (chance.choice([20, chance.randint(20, 320)]) for _ in range(2))
    codons = chance.choices(SENSE, k=(sum(lengths) - leader - trailer) // 3)
    message = letters(leader) + "ATG" + "".join(codons) + "TAA" + letters(trailer)
    bases, exons, start = letters(2000), [], None
    for length in lengths:
        done = sum(b - a + 1 for a, b in exons)
        exons.append((len(bases) + 1, len(bases) + length))
        if done <= leader < done + length:
            start = len(bases) + 1 + leader - done
        bases += message[done : done + length] + "GT" + letters(396) + "AG"
    return bases + letters(1600), exons, start


def _variant(exons, place, chance):
    before, (start, end), following, *after = exons[:place], *exons[place:]
    shift = chance.randint(9, 41)
    middle = chance.choice(
        [
            [following],
            [(start, following[1])],
            [(start, end + shift), following],
            [(start - shift, end), following],
            [(end + 150, end + 200 + shift), following],
            [(start, end), (end + 150, end + 200 + shift), following],
            [],
        ]
    )
    return [*before, *middle, *after]


def _with_cds(contig, name, gene, strand, exons, start):
    """From the gene's start codon to the first stop, which the lines leave out."""
    transcript = Transcript(name, gene, "1", strand, exons, [(start, start, 0)], contig)
    positions, cds = transcript.positions, []
    if start in positions:
        protein, stop = transcript.translate(positions)
        coding = positions[positions.index(start) :][: 3 * len(protein) * bool(stop)]
        cds = [(*block, 0) for block in blocks_of(coding)]
    return Transcript(name, gene, "1", strand, exons, cds, contig)


def blocks_of(positions):
    runs = groupby(enumerate(sorted(positions)), lambda pair: pair[1] - pair[0])
    return [(own[0][1], own[-1][1]) for own in (list(run) for _, run in runs)]


def annotation_text(transcripts, dialect):
    """`gff3` has the stop codon in its CDS, `gtf` on a line of its own, and `bare` nowhere."""
    lines = []
    for own in transcripts:
        rows = [("exon", exon) for exon in own.exons]
        coding = own.along([line[:2] for line in own.cds])
        stop = own.stop or []
        rows += [("CDS", block) for block in blocks_of(coding + stop * (dialect == "gff3"))]
        rows += [("stop_codon", block) for block in blocks_of(stop * (dialect == "gtf"))]
        tags = f'gene_id "{own.gene}"; transcript_id "{own.name}";'
        if dialect == "gff3":
            place = f"{own.exons[0][0]}\t{own.exons[-1][1]}\t.\t{own.strand}\t."
            lines.append(f"1\tx\tmRNA\t{place}\tID={own.name};Parent={own.gene}\n")
            tags = f"Parent={own.name}"
        for kind, (start, end) in rows:
            phase = (
                -coding.index(own.along([(start, end)])[0]) % 3
                if start in coding and end in coding
                else 0
            )
            lines.append(f"1\tx\t{kind}\t{start}\t{end}\t.\t{own.strand}\t{phase}\t{tags}\n")
    return "".join(lines)


def write_alignments(folder, transcripts, genome, prefix=""):
    """Evenly spaced reads. The second group has thrice as much of each gene's later transcripts."""
    contigs = [{"SN": prefix + name, "LN": len(bases)} for name, bases in genome.items()]
    chance, seen, reads = random.Random(0), Counter(), []
    for own in transcripts:
        positions, lines = sorted(own.positions), []
        for at in range(0, len(positions) - READ + 1, 7):
            blocks, cigar = blocks_of(positions[at : at + READ]), []
            for (start, end), following in zip(blocks, [*blocks[1:], None], strict=True):
                cigar += [(0, end - start + 1)] + (
                    [(3, following[0] - end - 1)] if following else []
                )
            lines.append((list(genome).index(own.chrom), blocks[0][0] - 1, cigar, own.strand))
        reads += [(line, seen[own.gene] > 0) for line in lines]
        seen[own.gene] += 1
    reads.sort()
    header = {"HD": {"VN": "1.6", "SO": "coordinate"}, "SQ": contigs}
    for sample, group in SHEET.itertuples(index=False):
        path, read = str(folder / f"{sample}.bam"), pysam.AlignedSegment()
        read.query_name, read.mapping_quality = "r", 60
        with pysam.AlignmentFile(path, "wb0", header=header) as file:
            for (*place, strand), is_later in reads:
                read.reference_id, read.reference_start, read.cigartuples = place
                read.set_tag("XS", strand, "A")
                for _ in range(3 if is_later == (group == "b") else 1):
                    if chance.random() < 0.9:
                        file.write(read)
        pysam.index(path)
    return SHEET.assign(bam=[str(folder / f"{name}.bam") for name in SHEET["sample"]])


def write_rmats(folder, events):
    """The tables, and the events by their rows' labels. rMATS has no runs of exons."""
    chance, tables, labels = random.Random(0), defaultdict(list), {}
    for number, (event, transcript) in enumerate(events.items()):
        if len(event.inclusion) > 3:
            continue
        # The flanks are cut down to a base, so they are given a length again.
        one, other = ([bound for a, b in own for bound in (a - 1, b)] for own in event.forms)
        for own in one, other:
            own[0], own[-1] = own[0] - FLANK, own[-1] + FLANK
        kind, bounds = RMATS_KINDS[event.kind], one[2:-2] + other[2:-2] + other[:2] + other[-2:]
        if kind == "RI":
            bounds = one + other
        elif kind in ("A5SS", "A3SS"):
            bounds = one[:2] + other if one[2:] == other[2:] else one[2:] + other[2:] + one[:2]
        places = dict(zip(RMATS_COLUMNS[kind].split(), bounds, strict=True))
        row = {"ID": number, "GeneID": event.gene, "chr": "chr" + transcript.chrom}
        row |= {"strand": transcript.strand, **places}
        for name in ("IJC_SAMPLE_1", "SJC_SAMPLE_1", "IJC_SAMPLE_2", "SJC_SAMPLE_2"):
            row[name] = f"{chance.randint(40, 60)},{chance.randint(40, 60)}"
        tables[folder / f"{kind}.MATS.JC.txt"].append(row)
        labels[f"{kind}_{number}_inclusion"] = event
    for path, rows in tables.items():
        pd.DataFrame(rows).to_csv(path, sep="\t", index=False)
    return list(tables), labels
