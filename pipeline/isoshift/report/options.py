"""What a gene's figure shows, and how large it is."""

from dataclasses import dataclass

from isoshift.options import Options, option

AUTO, ALIGNMENTS, COUNTS = "auto", "alignments", "counts"
MOST_FILES_UNASKED = 48


@dataclass(frozen=True)
class FigureOptions(Options):
    event: str | None = option(
        None,
        "An event_id of the gene, or its number among the gene's events.  [default: the headline]",
        metavar="ID",
    )
    whole_gene: bool = option(False, "Draw the whole gene, and not just the event's surroundings.")
    groups: tuple[str, ...] = option(
        (), "Draw only these groups, in this order.", metavar="NAME,...", split=False
    )
    colours: tuple[str, ...] = option(
        (), "One for each group that is drawn, such as grey,#d55e00.", metavar="COLOUR,..."
    )
    width: float = option(7.2, "The figure's width.", metavar="INCHES", least=3, most=50)
    height: float | None = option(
        None, "Its height.  [default: what it needs]", metavar="INCHES", least=1, most=100
    )
    coverage: str = option(
        AUTO,
        "Read it base by base from the alignments, or draw the stored counts. auto reads up to "
        f"{MOST_FILES_UNASKED} BAM files, if they are still in place and indexed.",
        choices=(AUTO, ALIGNMENTS, COUNTS),
    )
    diagnostics: bool = option(
        False, "Draw the whole gene with its windows, their importance and the top window's values."
    )
    caption: bool = option(True, "Put the finding and a key under the figure.")
