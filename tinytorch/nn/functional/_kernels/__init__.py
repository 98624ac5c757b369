"""Twins on bare arrays of the formulas that are marked `@fused` or `@fused_op`. None needs to be read."""
