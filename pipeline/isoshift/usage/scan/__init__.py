"""The scan: every short run of windows, scored against the groups at once."""
