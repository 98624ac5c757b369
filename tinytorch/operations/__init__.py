"""The catalogue: one file for each family of operations. Start with `mul` in `arithmetic.py`.

An operation is a plain function, which `Tensor` binds as a method. The files that begin with an underscore
hold what the families share.
"""
