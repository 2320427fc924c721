"""What `--dry-run` reports: the tasks, CPU time, memory and disk that a command would take.

The rates are rough: good for choosing a job's size, not for comparing programs.
"""
