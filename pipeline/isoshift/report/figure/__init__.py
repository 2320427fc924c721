"""A gene's figure. `layout` turns it into a `Scene` of plain marks, which painters only copy."""
