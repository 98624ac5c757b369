"""The whole transformer, and with it the decoder."""

import warnings

import pytest

import tinytorch

pytest_plugins = ["tests.support.libraries"]


@pytest.mark.parity
@pytest.mark.parametrize("is_training", [True, False])
@pytest.mark.parametrize(
    "settings",
    [{}, {"batch_first": True}, {"norm_first": True, "activation": "gelu", "bias": False}],
    ids=str,
)
def test_against_pytorch(pytorch, settings, is_training):
    def facts(torch):
        torch.manual_seed(0)
        with warnings.catch_warnings(action="ignore"):
            model = torch.nn.Transformer(8, 2, 2, 2, 16, **settings).train(is_training)
            src, tgt = torch.randn(5, 3, 8), torch.randn(4, 3, 8)
            if model.batch_first:
                src, tgt = src.transpose(0, 1), tgt.transpose(0, 1)
            padding, future = (
                torch.arange(5) >= torch.tensor([[5], [3], [2]]),
                model.generate_square_subsequent_mask(4),
            )
            masks = {"src_key_padding_mask": padding, "memory_key_padding_mask": padding}
            first = model(src, tgt, tgt_mask=future, **masks)
            second = model(src, tgt, memory_mask=torch.eye(4, 5).bool(), tgt_key_padding_mask=padding[:, :4])
            (first * second.sin()).sum().backward()
            with torch.no_grad():
                third = model(src, tgt, tgt_mask=future, tgt_is_causal=True, **masks)
        values = [first, second, third, *[parameter.grad for parameter in model.parameters()]]
        return repr(model), list(model.state_dict()), torch.cat([each.flatten() for each in values]).tolist()

    ours, theirs = facts(tinytorch), facts(pytorch)
    assert ours[:2] == theirs[:2]
    assert ours[2] == pytest.approx(theirs[2], rel=1e-3, abs=2e-4)


def test_the_mask_hides_the_future(torch, nn):
    model = nn.Transformer(4, 2, 1, 1, 8, dropout=0.0, batch_first=True)
    tgt = torch.randn(3, 4, requires_grad=True)
    model(torch.randn(5, 4), tgt, tgt_mask=nn.Transformer.generate_square_subsequent_mask(3))[1, 0].backward()
    assert tgt.grad.any(1).tolist() == [True, True, False]


@pytest.mark.parametrize(("shape", "phrase"), [((3, 2, 4), "batch number"), ((2, 2, 5), "feature number")])
def test_refusals(torch, nn, shape, phrase):
    with pytest.raises(RuntimeError, match=phrase):
        nn.Transformer(4, 2, 1, 1, 8, batch_first=True)(torch.ones(2, 2, 4), torch.ones(shape))
