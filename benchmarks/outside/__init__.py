"""A benchmark whose reads, alignments and gene structures come from other people's tools and data.

`study` makes a study with known changes, and `damage` makes groups whose libraries differ. `peers`
runs other methods, and `score`, `designs` and `ablation` run isoshift. `splits` uses real samples.
Start each as `python -m benchmarks.outside.NAME --help`.
"""
