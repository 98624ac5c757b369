"""What an engine did, as plain data: a graph, a backward pass, a model's calls.

`records` holds the data, and `graphs`, `backward` and `calls` gather it. They ask their questions of a
`Reader`, of which there is one for tinytorch and one for real PyTorch. Nothing above this folder knows which
engine ran. None of it is public API.
"""
