"""How far one distribution is from another."""

from __future__ import annotations

import math

from tinytorch.distributions.bernoulli import Bernoulli
from tinytorch.distributions.categorical import Categorical
from tinytorch.distributions.distribution import Distribution
from tinytorch.distributions.normal import Normal
from tinytorch.nn.functional import logsigmoid
from tinytorch.tensors import Tensor


def kl_divergence(p: Distribution, q: Distribution) -> Tensor:
    """The mean of `p.log_prob(x) - q.log_prob(x)` over draws from `p`. Both must be of one kind."""
    if isinstance(p, Normal) and isinstance(q, Normal):
        ratio = (p.scale / q.scale) ** 2
        return 0.5 * (ratio + ((p.loc - q.loc) / q.scale) ** 2 - 1 - ratio.log())
    if isinstance(p, Categorical) and isinstance(q, Categorical):
        return _term(p.probs, q.probs, p.logits - q.logits).sum(-1)
    if isinstance(p, Bernoulli) and isinstance(q, Bernoulli):
        for_one = _term(p.probs, q.probs, logsigmoid(p.logits) - logsigmoid(q.logits))
        return for_one + _term(1 - p.probs, 1 - q.probs, logsigmoid(-p.logits) - logsigmoid(-q.logits))
    raise NotImplementedError(f"tinytorch has no KL(p || q) for {type(p).__name__} and {type(q).__name__}.")


def _term(p: Tensor, q: Tensor, log_ratio: Tensor) -> Tensor:
    """What `p` rules out counts for nothing, and what only `q` rules out counts infinitely."""
    return (p * log_ratio).masked_fill(q == 0, math.inf).masked_fill(p == 0, 0)
