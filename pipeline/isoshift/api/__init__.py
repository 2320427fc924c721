"""The public functions, and the only place that joins stages.

A module of public functions imports its stages inside them, so that start-up pays only for what
it needs. The command line is made from their signatures and docstrings.
"""
