"""A benchmark with no genome: RSEM's reads of real transcripts, assembled by rnaSPAdes.

`study` makes a study with known changes and each contig's true gene, and `score` runs `isoshift
denovo` and its peers. `real_reads` runs it on real reads in which nothing changes. Start each as
`python -m benchmarks.denovo.NAME --help`.
"""
