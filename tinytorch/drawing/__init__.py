"""Boxes, grids, plots and their layout, as SVG. Nothing here knows what a tensor is."""
