"""Pictures of genes, and one offline page for a folder of results."""

from isoshift.lazy import make_callable

make_callable(__name__, "isoshift.report.api:report")
