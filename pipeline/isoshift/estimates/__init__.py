"""What `--dry-run` reports: the tasks, CPU time, memory and disk that a command would take.

The rates are rounded from `benchmarks/scaling.py` and the stages' own benchmarks.
"""
