"""Cells, layouts, boards and rules as people read and write them."""
