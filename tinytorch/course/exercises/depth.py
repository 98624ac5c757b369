"""Checks for lesson 20: deep networks."""

from typing import Any

from tinytorch.course import (
    Wrong,
    as_number,
    call,
    exercise,
    expect_gradients,
    expect_tensor,
    expect_value,
    matches,
    require_tensor,
    torch,
    vary,
    watching,
)

__all__ = ["batch_norm", "blocks", "kaiming", "output_std", "three_skips"]


@exercise
def output_std(guess: Any) -> str:
    mistakes = [
        (40, "The terms partly cancel. It is their variances that add up, and not their stds."),
        (4, "That is the variance. The std is its root."),
        (20, "That would be so for weights of std 1."),
    ]
    expect_value(guess, 2, mistakes, hint="A layer multiplies the std by √n times the std of its weights.")
    return "Each such layer doubles the signal, so twenty would make it a million times as large."


@exercise
def three_skips(guess: Any) -> str:
    if not matches(as_number(guess, "The slope"), 1.1**3, 0.002):
        mistakes = [
            (1.001, "That is one skip round all three. Here each has its own."),
            (1.3, "Nearly, but along a path the slopes multiply, and do not add."),
            (3.3, "Along a path the slopes multiply, and do not add."),
        ]
        expect_value(guess, 1.1**3, mistakes, hint="Start with the slope of one block, `x + f(x)`.")
    return "Thanks to the 1 in each block's slope, a weak `f` no longer makes the gradient vanish."


@exercise
def kaiming(function: Any) -> str:
    for inputs, outputs in [(vary(50), 480), (4, 6000)]:
        with watching() as seen:
            weight = call(function, inputs, outputs)
        require_tensor(weight, "The weight")
        if tuple(weight.shape) != (outputs, inputs):
            shapes = f"`{tuple(weight.shape)}`, but it should be `({outputs}, {inputs})`"
            raise Wrong(f"The weight's shape is {shapes}: a row for each output.")
        if seen.ran("kaiming_normal_", "kaiming_uniform_"):
            raise Wrong("That lets `nn.init` do it. Scale the random numbers yourself.")
        _judge_spread(weight.detach().double(), inputs, outputs)
    return "The weights are centred on 0, with a variance of 2 over the number of inputs."


def _judge_spread(weight: Any, inputs: int, outputs: int) -> None:
    mean, variance = weight.mean().item(), weight.var().item()
    if not abs(mean) <= 0.05 * variance**0.5:
        raise Wrong(f"The weights should be centred on 0, but their mean is {mean:.2g}.")
    if abs(variance * inputs / 2 - 1) < 0.05:
        if weight.var(dim=0).mean().item() < variance / 2:
            raise Wrong("The variance is right, but the rows are alike. Each unit needs weights of its own.")
        return
    mistakes = [
        (1 / inputs, "A ReLU halves the mean square, so double the variance."),
        (2 / outputs, "n is the number of inputs, as that is how many terms each output adds up."),
        ((2 / inputs) ** 2, "You made 2/n the std. It is the variance, so multiply by its root."),
    ]
    advice = next((text for known, text in mistakes if abs(variance / known - 1) < 0.05), "")
    raise Wrong(
        f"For {inputs} inputs the variance is {variance:.3g}, and not {2 / inputs:.3g}. {advice}".strip()
    )


@exercise
def batch_norm(function: Any) -> str:
    for samples, units, scale in [(4, 3, 1.0), (1, 2, 1.0), (3, 3, 1e-4)]:
        norm, x = torch.nn.BatchNorm1d(units).eval(), torch.randn(samples, units)
        mean, variance, weight, bias = norm.running_mean, norm.running_var, norm.weight, norm.bias
        assert mean is not None and variance is not None and weight is not None and bias is not None
        with torch.no_grad():
            for each in (mean, weight, bias):
                each.normal_()
            variance.uniform_(2 * scale, 4 * scale)
        target, std = norm(x), (variance + 1e-5).sqrt()
        own = "That uses the batch's own mean and variance. In eval mode, use the running averages."
        centred = x - x.mean(dim=0)
        mistakes = [
            *(
                (centred / ((centred**2).sum(dim=0) / count + 1e-5).sqrt() * weight + bias, own)
                for count in (samples, samples - 1)
                if samples > 1
            ),
            ((x - mean) / std, "That is normalised. Now multiply by the weight, and add the bias."),
            ((x - mean) / std**2 * weight + bias, "Divide by the std, which is the root of the variance."),
            ((x - mean) / variance.sqrt() * weight + bias, "Add 1e-5 to the variance, before the root."),
            ((x - mean) / (variance.sqrt() + 1e-5) * weight + bias, "The 1e-5 goes inside the root."),
            (((x - mean) / std + bias) * weight, "Multiply by the weight first, and then add the bias."),
        ]
        handed = x.clone()
        with watching() as seen:
            answer = call(function, norm, handed)
        if seen.ran("batch_norm"):
            raise Wrong("That lets the library do it. Work it out from the four vectors.")
        expect_tensor(answer, target, mistakes)
        if not matches(handed, x):
            raise Wrong("The result is right, but your function changed `x`. Do not write to it in place.")
    return "In eval mode BatchNorm only scales and shifts each unit, so even one sample will do."


@exercise
def blocks(function: Any) -> str:
    for depth, width in [(2, 3), (3, 4)]:
        norms = [torch.nn.LayerNorm(width) for _ in range(depth)]
        layers = [torch.nn.Linear(width, width) for _ in range(depth)]
        x = (3 * torch.randn(2, width)).requires_grad_()
        target = buggy = after = bare = no_skip = late = swapped = x
        for norm, layer in zip(norms, layers, strict=True):
            target, buggy = target + layer(norm(target)), norm(buggy) + layer(norm(buggy))
            after, bare, no_skip = norm(after + layer(after)), bare + layer(bare), layer(norm(no_skip))
            late, swapped = late + norm(layer(late)), norm(swapped) + layer(swapped)
        mistakes = [
            (late, "The skip is clear now. Keep the norm before the layer, as in `x + f(norm(x))`."),
            (swapped, "The other way round: the layer gets `norm(x)`, and the skip gets the bare `x`."),
            (after, "That normalises the sum, so the skip still goes through a norm."),
            (bare, "The skip is clear now, but the layer should still be given `norm(x)`."),
            (no_skip, "That has no skip connection. Add the block's input to what the layer gives."),
        ]
        answer = call(function, x.clone(), norms, layers)
        expect_tensor(answer, target, mistakes, bug=(buggy, "What goes along the skip has been normalised."))
        expect_gradients(answer, target, {"`x`": x})
    return "Only the branch is normalised, and the skip carries `x` and its gradient untouched."
