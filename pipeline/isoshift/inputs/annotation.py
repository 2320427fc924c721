"""Reading the exons of a GTF or GFF3 file."""

import logging

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from isoshift.inputs.annotation_lines import Role, feature_lines, has_exon_lines
from isoshift.inputs.circular_contigs import split_at_origins
from isoshift.inputs.coding_bounds import END, START, with_transcript_bounds
from isoshift.inputs.exon_geometry import is_among, join_touching
from isoshift.inputs.gene_assignment import assign_genes
from isoshift.inputs.gff3 import read_gff3
from isoshift.inputs.gtf import read_gtf
from isoshift.inputs.intervals import overlaps
from isoshift_cluster.storage import Location, locate
from isoshift_schemas.errors import IsoshiftError

log = logging.getLogger("isoshift")

COLUMNS = ["gene_id", "gene_name", "transcript_id", "chrom", "start", "end", "strand"]
# A format is known by how its attributes begin.
FORMATS = {r"^\s*[\w.-]+=": read_gff3, r"^\W*[\w.-]+ |^\w[\w.-]*$": read_gtf}


def read_annotation(location: Location) -> pd.DataFrame:
    """A row an exon of a transcript, 1-based and inclusive. A gene has one contig and strand.

    The columns are those of the cube's `EXONS`.
    """
    path = locate(location)
    lines = _read(path)
    is_piece = lines["role"] <= Role.EXON_PART
    if not is_piece.any():
        raise IsoshiftError(f"{path}: no exon lines; give a GTF or GFF3 file of genes")
    stated, spans = _exons(lines, path), lines[~is_piece]
    is_circle = spans["role"] == Role.CIRCULAR_CONTIG
    circles, spans = spans[is_circle], spans[~is_circle]
    childless = _childless(spans, stated.drop_duplicates("transcript"))
    # These ids are genes' beyond doubt, even where a transcript has the same.
    declared = lines["gene_id"][(lines["role"] == Role.GENE) | lines["transcript_id"].isna()]
    exons = assign_genes(stated, declared, childless[childless["role"] == Role.GENE], path)
    if len(childless):
        exons = _add_childless(exons, childless, path)
    gene, ids = pd.factorize(exons["gene_id"])
    names = exons["gene_name"].groupby(gene).first().set_axis(ids)
    if names.hasnans:
        names = names.fillna(spans.groupby("gene_id")["gene_name"].first()).fillna(ids.to_series())
    coding = exons[[START, END]].where(exons[END] > 0, 0).astype(np.int64)
    exons = exons.assign(gene_name=names.array.take(gene))[COLUMNS]
    exons = (exons.assign(**coding) if coding[END].any() else exons).reset_index(drop=True)
    _split_loci(exons, gene, path)
    exons = split_at_origins(exons, circles, path)
    return exons.astype({name: str for name in COLUMNS if name not in ("start", "end")})


def _read(path: UPath) -> pd.DataFrame:
    """The columns of `COLUMNS`, each line's `role`, and an assembler's `reference` gene."""
    for block in feature_lines(path):
        sample = block["attributes"][:1000]
        votes = {
            reader: pc.sum(pc.match_substring_regex(sample, start)).as_py() or 0
            for start, reader in FORMATS.items()
        }
        if len(sample):
            return max(votes, key=votes.__getitem__)(path)
    return pd.DataFrame({"role": []})


def _exons(lines: pd.DataFrame, path: UPath) -> pd.DataFrame:
    """Each transcript's exon lines, or else its CDS and UTR lines. `transcript` numbers them."""
    role = lines["role"].to_numpy()
    is_piece = role <= Role.EXON_PART
    if lines["transcript_id"].isna()[is_piece].any():
        return _exons(_with_transcript_ids(lines[is_piece], path), path)
    number = _transcript_numbers(lines)
    needed = (role == Role.EXON) | is_piece & ~has_exon_lines(number, role)
    pieces = with_transcript_bounds(lines, number).assign(transcript=number)[needed]
    if (role[needed] == Role.EXON_PART).any():
        pieces = _without_repeated_parts(pieces)
    is_part = pieces["role"].to_numpy() == Role.EXON_PART
    if is_part.any():
        log.warning(
            "%s: %d transcripts have no exon lines, such as %s; their CDS and UTR lines stand for "
            "exons",
            *(
                path,
                pieces["transcript"][is_part].nunique(),
                pieces["transcript_id"][is_part].min(),
            ),
        )
    return join_touching(pieces, may_overlap=is_part)


def _transcript_numbers(lines: pd.DataFrame) -> np.ndarray:
    """A transcript's lines mostly stand together, so only each run of them is looked up."""
    keys = lines[["gene_id", "transcript_id", "chrom", "strand"]]
    begins = np.zeros(len(keys), bool)
    begins[0] = True
    for _, column in keys.items():
        values = pa.array(column, pa.large_string(), from_pandas=True)
        begins[1:] |= np.array(pc.not_equal(values[1:], values[:-1]).fill_null(True), bool)
    numbers = keys[begins].groupby(list(keys), sort=False, dropna=False).ngroup()
    return numbers.to_numpy()[np.cumsum(begins) - 1]


def _without_repeated_parts(pieces: pd.DataFrame) -> pd.DataFrame:
    """A CDS that is the child of a gene is no further transcript if the gene's exons hold it."""
    is_exon = pieces["role"] == Role.EXON
    parts = pieces[~is_exon & pieces["transcript_id"].eq(pieces["gene_id"]).fillna(False)]
    exons = pieces[is_exon & is_among(pieces["gene_id"], parts["gene_id"])]
    pairs = overlaps(parts, exons, ["gene_id", "chrom"])
    lengths = (parts["end"] - parts["start"] + 1).to_numpy()
    held = parts.index[pairs["ours"][pairs["bases"] == lengths[pairs["ours"]]]]
    further = parts["transcript"].drop(index=held)
    return pieces.drop(index=parts.index[~parts["transcript"].isin(further)])


def _with_transcript_ids(pieces: pd.DataFrame, path: UPath) -> pd.DataFrame:
    """The lines of a gene that name no transcript are one transcript."""
    ids = pieces["transcript_id"].fillna(pieces["gene_id"]).fillna(pieces["gene_name"])
    nameless = pieces[ids.isna()].sort_values("role", kind="stable")
    if len(nameless):
        first = nameless.iloc[0]
        place = f"{first['chrom']}:{first['start']}-{first['end']}"
        if first["role"] == Role.EXON or len(nameless) == len(pieces):
            raise IsoshiftError(
                f"{path}: the exon at {place} names no gene or transcript; give it a gene_id, or "
                "in GFF3 a Parent"
            )
        log.warning(
            "%s: %d CDS and UTR lines are left out, as they name no gene or transcript, such as %s",
            *(path, len(nameless), place),
        )
    return pieces.assign(transcript_id=ids)[ids.notna()]


def _childless(spans: pd.DataFrame, exons: pd.DataFrame) -> pd.DataFrame:
    """The gene and transcript lines of the genes that have no exon, CDS or UTR line."""
    for name in ("gene_id", "transcript_id"):
        spans = spans[~is_among(spans[name], exons[name])]
    # AUGUSTUS's transcript lines have no attributes, and its gene lines speak for them.
    ids = spans["gene_id"].fillna(spans["transcript_id"])
    places = spans["chrom"] + ":" + spans["start"].astype(str) + "-" + spans["end"].astype(str)
    ids = ids.fillna(places[spans["role"] == Role.GENE])
    return spans.assign(gene_id=ids, transcript_id=spans["transcript_id"].fillna(ids))[ids.notna()]


def _add_childless(exons: pd.DataFrame, spans: pd.DataFrame, path: UPath) -> pd.DataFrame:
    """A line stands for one exon, unless it could be a whole locus that masks the genes in it."""
    spans = spans[~is_among(spans["gene_id"], exons["gene_id"])]
    spans = spans[spans["role"] == spans.groupby("gene_id")["role"].transform("min")]
    faulty = spans["gene_id"].isin(spans["gene_id"][spans["end"] == 0])
    sound = spans[~faulty]
    covering = sound["gene_id"].iloc[overlaps(sound, exons, ["chrom"])["ours"].unique()]
    added = sound[~sound["gene_id"].isin(covering)]
    fates = {
        "each is taken as one exon": added["gene_id"],
        "they are left out, as they lie over exons of other genes": covering,
        "they are left out, as their positions or strands are faulty": spans["gene_id"][faulty],
    }
    for fate, ids in fates.items():
        if len(ids):
            log.warning(
                "%s: %d genes have no exon, CDS or UTR line, such as %s; %s",
                *(path, ids.nunique(), ids.min(), fate),
            )
    return pd.concat([exons, added], ignore_index=True)


def _split_loci(exons: pd.DataFrame, gene: np.ndarray, path: UPath) -> None:
    """Give a gene id that is on several contigs or strands an id of its own on each."""
    contig, strand = (pd.factorize(exons[name])[0] for name in ("chrom", "strand"))
    place = contig * 3 + strand
    one_place = np.zeros(gene.max() + 1, np.int64)
    one_place[gene] = place
    scattered = np.isin(gene, gene[place != one_place[gene]])
    if not scattered.any():
        return
    rows = exons.loc[scattered, ["gene_id", "chrom", "strand"]]
    by_contig = [rows["gene_id"], rows["chrom"]]
    known = rows["strand"].where(rows["strand"] != ".").groupby(by_contig)
    both_strands = known.transform("nunique") > 1
    rows["strand"] = rows["strand"].where(both_strands, known.transform("first").fillna("."))
    # The shortest contig name is the primary assembly's, and keeps the plain id.
    loci = rows.assign(length=rows["chrom"].str.len()).sort_values(["length", "chrom", "strand"])
    main = loci.groupby("gene_id")[["chrom", "strand"]].transform("first").loc[rows.index]
    moved = (rows[["chrom", "strand"]] != main).any(axis=1)
    suffix = "@" + rows["chrom"] + rows["strand"].where(both_strands, "")
    renamed = rows["gene_id"] + suffix.where(moved, "")
    exons.loc[scattered, "strand"], exons.loc[scattered, "gene_id"] = rows["strand"], renamed
    if moved.any():
        log.warning(
            "%s: %d gene ids are on several contigs or strands; each further place is a gene of "
            "its own, such as %s",
            path,
            rows["gene_id"][moved].nunique(),
            renamed[moved].iloc[0],
        )
