"""The heart: the record of a computation, and the walk back through it.

Read `tensor_base.py` (what a tensor remembers), then `node.py` (what an operation leaves behind), then
`engine.py` (the backward pass). `aliasing.py` and `writes.py` add views and in-place writes.
"""
