"""Planning a count: every check of the inputs, and the list of tasks. Nothing is written."""

import logging
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from upath import UPath

from isoshift.counting.alignment_files import AlignmentFile
from isoshift.counting.contigs import Contigs, reconcile
from isoshift.counting.coordinates import GenomeAxis
from isoshift.counting.gene_index import GeneIndex
from isoshift.counting.junction_owners import JunctionOwners, introns_of
from isoshift.counting.layout import cut_windows, positions_in
from isoshift.counting.masking import foreign_exons
from isoshift.counting.options import CountOptions, WindowOptions
from isoshift.counting.parts import Parts, cut_parts
from isoshift.counting.read_counter import CountingContext
from isoshift.counting.reference import Reference
from isoshift.counting.regions import FileJob
from isoshift.counting.strandedness import strand_witnesses
from isoshift.counting.tallies import TALLY_VERSION, TallyShelf
from isoshift.cube.sources import CountedFile, Sources
from isoshift.cube.writer import check_destination
from isoshift.inputs.annotation import read_annotation
from isoshift.inputs.sample_sheet import SampleSheet
from isoshift.inputs.tables import column_key
from isoshift_cluster.digests import digest, fingerprint
from isoshift_cluster.storage import file_details, for_each_file, is_local
from isoshift_cluster.workspace import Workspace
from isoshift_schemas import __version__
from isoshift_schemas.cube import CONTIGS, STRANDEDNESS
from isoshift_schemas.errors import IsoshiftError

log = logging.getLogger("isoshift")

SECONDS_A_BAM_BYTE = 1.2e-8


@dataclass(frozen=True)
class CountInputs:
    """What is to be counted, fingerprinted but not yet parsed."""

    sheet: SampleSheet
    annotation: UPath
    options: CountOptions
    fingerprints: dict[str, str]
    strandedness: dict[str, str]
    sizes: dict[UPath, int]

    @classmethod
    def gather(cls, sheet: SampleSheet, annotation: UPath, options: CountOptions) -> "CountInputs":
        if options.reference is not None:
            Reference(options.reference)  # It must exist, though counting reads no bases.
        paths = [annotation, *(path for own in sheet.require_files().values() for path in own)]
        fingerprints = dict(zip(map(str, paths), for_each_file(fingerprint, paths), strict=True))
        sizes = [details["size"] for details in for_each_file(file_details, paths)]
        sizes_by_path = dict(zip(paths, sizes, strict=True))
        return cls(
            sheet, annotation, options, fingerprints, _declared(sheet, options), sizes_by_path
        )

    def key(self, sample: str, path: UPath) -> str:
        """Names a file's tally by all that it depends on, but for the layout."""
        options = replace(self.options, reference=None, strandedness=self.strandedness[sample])
        return digest(__version__, self.fingerprints[str(path)], options)

    def sources(self, cube: UPath, window_options: WindowOptions) -> Sources:
        """The sheet's samples, with those of the cube whose files the sheet does not claim."""
        shared = replace(self.options, reference=None, strandedness="auto")
        annotation = self.fingerprints[str(self.annotation)]
        settings = digest(__version__, TALLY_VERSION, annotation, window_options, shared)
        own = {
            sample: [self._counted(sample, path) for path in paths]
            for sample, paths in self.sheet.files.items()
        }
        before, claimed = Sources.load(cube), set(self.fingerprints.values())
        earlier = {
            sample: files
            for sample, files in before.samples.items()
            if sample in own or claimed.isdisjoint(file.fingerprint for file in files)
        }
        others = [sample for sample in earlier if sample not in own]
        if before.settings != settings:
            _refuse_loss(
                cube, others, "they were counted with another annotation, option or version"
            )
        return Sources(settings, earlier | own if others else own)

    def _counted(self, sample: str, path: UPath) -> CountedFile:
        name = str(path)
        return CountedFile(name, self.sizes[path], self.fingerprints[name], self.key(sample, path))


def request_of(sources: Sources) -> str:
    """A digest of all that a cube depends on."""
    return digest(sources.settings, list(sources.tallies.items()))


@dataclass(frozen=True)
class Layout:
    """One cube's windows, and what counting needs to know of them."""

    cube: UPath
    options: WindowOptions
    sources: Sources
    digest: str
    windows: pd.DataFrame
    """Without `masked`, which waits for the libraries' strandedness."""
    foreign_exons: tuple[np.ndarray, np.ndarray]
    index: GeneIndex
    owners: JunctionOwners
    parts: Parts

    @property
    def tallies(self) -> UPath:
        return self.cube / "tallies" / self.digest

    @property
    def work(self) -> Workspace:
        return Workspace(self.cube / "work")

    @property
    def strand_witnesses(self) -> np.ndarray:
        return strand_witnesses(self.windows, self.foreign_exons[1])


@dataclass(frozen=True)
class CountPlan:
    inputs: CountInputs
    exons: pd.DataFrame
    lengths: dict[str, int]
    """Of the contigs that both the annotation and the alignments have."""
    layouts: list[Layout]
    context: CountingContext
    jobs: dict[str, FileJob]
    """Each distinct file, by its tally's key."""
    genome: str
    """A digest of the genome's axis, on which saved regions have their junctions."""

    @property
    def contigs(self) -> pd.DataFrame:
        return pd.DataFrame(self.lengths.items(), columns=[own.name for own in CONTIGS.columns])

    @property
    def shelf(self) -> TallyShelf:
        return TallyShelf(self.layouts[0].cube, tuple(layout.tallies for layout in self.layouts))

    def pending_jobs(self) -> dict[str, FileJob]:
        finished = self.shelf.finished()
        return {key: job for key, job in self.jobs.items() if key not in finished}

    def region_keys(self, key: str) -> list[str]:
        """No keys for a file of one region, which is counted and tallied in a single task."""
        bounds = self.jobs[key].region_bounds
        stem = digest(key, bounds, self.genome, [layout.digest for layout in self.layouts])
        return [f"{stem}-{region}" for region in range(len(bounds) - 1) if len(bounds) > 2]


def counting_seconds(sheet: SampleSheet, annotation: UPath) -> float:
    """A guess from the sizes of a few local files, for choosing a cluster before any is read."""
    paths = [annotation, *(path for own in sheet.require_files().values() for path in own)]
    if len(paths) > 100 or not all(is_local(path) and path.is_file() for path in paths):
        return math.inf
    return sum(path.stat().st_size for path in paths) * SECONDS_A_BAM_BYTE


def plan_counting(inputs: CountInputs, cubes: Mapping[UPath, WindowOptions]) -> CountPlan:
    for cube in cubes:
        check_destination(cube)
    owned = [(sample, path) for sample, own in inputs.sheet.files.items() for path in own]
    inspected = for_each_file(AlignmentFile.inspect, [path for _, path in owned])
    examples: dict[Contigs, UPath] = {}
    for file, header in inspected:
        examples.setdefault(header.contigs, file.path)
    exons = read_annotation(inputs.annotation)
    matches, lengths = reconcile(examples, exons, inputs.annotation)

    reach = exons.groupby("chrom", observed=True)["end"].max()
    reach += max(options.flank for options in cubes.values())
    extents = {name: lengths.get(name, end) for name, end in reach.to_dict().items()}
    axis, introns = GenomeAxis(extents), introns_of(exons)
    layouts = []
    for cube, options in cubes.items():
        windows = cut_windows(exons, options.windows_per_region, options.flank, lengths)
        index = GeneIndex.build(windows, axis)
        gene = positions_in(windows["gene_id"].iloc[index.gene_windows[:-1]], introns["gene_id"])
        owners = JunctionOwners.build(introns, gene, index, axis)
        sources, foreign = inputs.sources(cube, options), foreign_exons(windows)
        parts = cut_parts(windows, index, exons)
        # By content, so that no tally outlives a change in how the annotation is read.
        places = index.gene_windows, index.gene_strands, index.window_ends, parts.ends
        name = digest(sources.settings, places, owners.of_own_gene.keys)
        layouts.append(Layout(cube, options, sources, name, windows, foreign, index, owners, parts))
        saved = {path.stem for path in layouts[-1].tallies.glob("*.zip")}
        lost = [
            sample
            for sample, keys in sources.tallies.items()
            if sample not in inputs.sheet.files and not saved.issuperset(keys)
        ]
        _refuse_loss(cube, lost, "their saved counts are gone or are of other windows")

    contig_lists = {contigs: number for number, contigs in enumerate(examples)}
    jobs: dict[str, FileJob] = {}
    for (sample, path), (file, header) in zip(owned, inspected, strict=True):
        job = FileJob(
            file, header.length, contig_lists[header.contigs], inputs.strandedness[sample]
        )
        jobs.setdefault(inputs.key(sample, path), job)
    _warn_of_copies(inputs, [path for _, path in owned])
    spans = [axis.spans(names) for names in matches]
    tilings = [(layout.parts.gene_parts, layout.parts.ends) for layout in layouts]
    context = CountingContext([layout.index for layout in layouts], tilings, spans, inputs.options)
    return CountPlan(inputs, exons, lengths, layouts, context, jobs, digest(list(extents.items())))


def _refuse_loss(cube: UPath, lost: list[str], reason: str) -> None:
    if lost:
        raise IsoshiftError(
            f"{cube}: would lose {len(lost)} samples that the sheet lacks, such as {lost[0]!r}, "
            f"as {reason}; list them too, give another --out, or use isoshift test on this cube"
        )


def _declared(sheet: SampleSheet, options: CountOptions) -> dict[str, str]:
    declared = dict.fromkeys(sheet.samples["sample"], options.strandedness)
    if "strandedness" in map(column_key, sheet.samples):
        for line, cell in sheet.column("strandedness").items():
            if cell.lower() not in ("", "auto", *STRANDEDNESS):
                raise IsoshiftError(
                    f"{sheet.name}, line {line}: strandedness {cell!r} is unknown; "
                    f"give auto, {', '.join(STRANDEDNESS)}"
                )
            if cell:
                declared[sheet.samples["sample"][line]] = cell.lower()
    return declared


def _warn_of_copies(inputs: CountInputs, paths: list[UPath]) -> None:
    originals: dict[str, UPath] = {}
    pairs = [(path, originals.setdefault(inputs.fingerprints[str(path)], path)) for path in paths]
    if copies := [(path, original) for path, original in pairs if path is not original]:
        log.warning(
            "%s has the same content as %s (%d such copies); a copy is no replicate, so drop it",
            *copies[0],
            len(copies),
        )
