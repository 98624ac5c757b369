"""The simulated GPUs. PyTorch's CPU build is no oracle here, so the expectations follow its documentation."""

import copy

import pytest

import tinytorch as torch

pytest_plugins = ["tests.support.libraries"]
on_gpus = pytest.mark.usefixtures("two_gpus")


@pytest.mark.parametrize(
    "code",
    ["torch.ones(1).cuda()", "torch.ones(1).pin_memory()", "torch.ones(1, pin_memory=True)",
     "torch.cuda.set_device(0)",
     "torch.cuda.synchronize()", "torch.cuda.FloatTensor(1)", "torch.ones(1).type('torch.cuda.FloatTensor')"],
)  # fmt: skip
def test_by_default_there_is_no_gpu_and_the_error_names_the_simulator(code):
    assert (torch.cuda.is_available(), torch.cuda.device_count()) == (False, 0)
    with pytest.raises(
        (AssertionError, RuntimeError, TypeError), match=r"simulated GPUs, call torch.cuda.simulate"
    ):
        eval(code)


@pytest.mark.parity
def test_calls_that_are_harmless_without_a_gpu(pytorch):
    for library in (torch, pytorch):
        library.manual_seed(0)
        library.cuda.manual_seed(1), library.cuda.manual_seed_all(1), library.cuda.set_device(-1)
        assert (library.cuda.empty_cache(), repr(library.rand(1))) == (None, "tensor([0.4963])")


@pytest.mark.parametrize(
    ("count", "kind"), [(-1, ValueError), (17, ValueError), ("2", TypeError), (True, TypeError)]
)
def test_a_bad_count_is_refused(count, kind):
    with pytest.raises(kind, match="simulated GPUs"):
        torch.cuda.simulate(count)
    assert not torch.cuda.is_available()


@on_gpus
def test_a_move_is_a_recorded_copy():
    w = torch.ones(2, requires_grad=True)
    moved = w.to("cuda:1")
    assert repr(moved) == "tensor([1., 1.], device='cuda:1', grad_fn=<ToCopyBackward0>)"
    assert moved.data_ptr() != w.data_ptr()
    assert moved.to("cuda:1") is moved
    assert w.cpu() is w
    (moved * 2).cuda(0).sum().backward()
    assert repr(w.grad) == "tensor([2., 2.])"


@on_gpus
def test_the_current_device():
    torch.cuda.set_device(1)
    with torch.cuda.device("cuda:0"):
        assert torch.ones(1).cuda().device == torch.device("cuda:0")
    assert (torch.cuda.current_device(), torch.zeros(1, device="cuda").get_device()) == (1, 1)
    assert (torch.cuda.get_device_name(), torch.cuda.synchronize()) == ("Simulated GPU 1", None)
    with pytest.raises(RuntimeError, match="invalid device ordinal"):
        torch.ones(1).to(2)


@on_gpus
@pytest.mark.parametrize(
    "code",
    ["a + b", "a == b", "a @ b", "torch.cat([a, b])", "torch.stack([a, b])", "a.mul_(b)", "b.add_(a)",
     "a.maximum(b)",
     "torch.where(a > 0, a, b)", "a.masked_fill(b > 0, 1)", "a.gather(0, b.long())", "a * b.to('cuda:1')"],
)  # fmt: skip
def test_devices_do_not_mix(code):
    with pytest.raises(RuntimeError, match="Expected all tensors to be on the same device"):
        eval(code, {"torch": torch, "a": torch.ones(2, 2, device="cuda"), "b": torch.ones(2, 2)})


@on_gpus
def test_what_may_cross_between_devices():
    a, scale = torch.ones(2, device="cuda"), torch.tensor(2.0, requires_grad=True)
    (scale * a)[torch.tensor([0])].sum().backward()
    assert repr(scale.grad) == "tensor(1.)"
    assert torch.zeros(2).copy_(a).tolist() == [1, 1]
    made = [torch.zeros_like(a), a.new_ones(1), a.argmax(), a > 0, a.sort().indices, copy.deepcopy(a), a.data]
    assert all(tensor.is_cuda for tensor in made)
    with pytest.raises(RuntimeError, match="indices should be either on cpu or on the same device"):
        torch.ones(2)[a.long()]
    with pytest.raises(TypeError, match="can't convert cuda:0 device type tensor to numpy"):
        a.numpy()


@on_gpus
def test_legacy_types():
    a = torch.cuda.FloatTensor([1])
    assert (a.type(), a.type(torch.LongTensor).type()) == ("torch.cuda.FloatTensor", "torch.LongTensor")
    assert (isinstance(a, torch.cuda.FloatTensor), isinstance(a, torch.FloatTensor)) == (True, False)
    assert torch.ones(1).type(torch.cuda.DoubleTensor).is_cuda


@on_gpus
def test_pinning_copies_and_belongs_to_the_memory():
    plain = torch.ones(2)
    pinned = plain.pin_memory()
    assert [x.is_pinned() for x in (plain, pinned, pinned[1:], pinned.data, pinned * 1)] == [
        False,
        True,
        True,
        True,
        False,
    ]
    assert pinned.pin_memory() is pinned
    assert torch.zeros(2, pin_memory=True).is_pinned()
    with pytest.raises(RuntimeError, match="only dense CPU tensors can be pinned"):
        plain.cuda().pin_memory()


@on_gpus
@pytest.mark.parametrize(
    ("code", "phrase"),
    [
        ("cpu + gpu", "cuda:0 and cpu!"),
        ("gpu + cpu", "cuda:0 and cpu!"),
        (
            "nn.Conv1d(2, 1, 1).cuda()(cpu)",
            r"Input type .torch.FloatTensor. and weight type .torch.cuda.Float",
        ),
        (
            "nn.Conv1d(2, 1, 1)(gpu)",
            r"Input type .torch.cuda.FloatTensor. and weight type .torch.FloatTensor",
        ),
        ("gpu.long() @ gpu.long()", "addmm_cuda. not implemented for 'Long'"),
        ("gpu[0].int() @ gpu[0].int()", "dot. not implemented for 'Int'"),
        ("gpu[None].long() @ gpu[None].long()", "baddbmm_cuda. not implemented for 'Long'"),
        ("torch.rand(1, device='cuda', generator=torch.Generator())", "'cuda' device type for generator"),
        ("torch.randperm(2, device='cuda', generator=torch.Generator())", "'cuda' device type for generator"),
        ("gpu.multinomial(1, generator=torch.default_generator)", "'cuda' device type for generator"),
        ("torch.randn(1, generator=torch.Generator('cuda'))", "'cpu' device type for generator"),
    ],
)
def test_what_a_gpu_refuses(code, phrase):
    names = {"torch": torch, "nn": torch.nn, "cpu": torch.ones(2, 2), "gpu": torch.ones(2, 2, device="cuda")}
    with pytest.raises(RuntimeError, match=phrase):
        eval(code, names)


@on_gpus
@pytest.mark.parametrize("seed", [torch.manual_seed, torch.cuda.manual_seed, torch.cuda.manual_seed_all])
def test_seeding_repeats_a_gpus_draws(seed):
    def draws():
        seed(1)
        dropped = torch.nn.functional.dropout(torch.ones(9, device="cuda"))
        return (
            torch.randn(3, device="cuda").tolist(),
            torch.randperm(9, device="cuda").tolist(),
            dropped.tolist(),
        )

    assert draws() == draws()


@on_gpus
def test_each_device_has_a_stream_of_its_own():
    torch.manual_seed(0)
    states = torch.cuda.get_rng_state_all()
    on_gpu = torch.rand(1, device="cuda").item()
    torch.rand_like(torch.ones(3), device="cuda")
    assert torch.rand(1, device="cuda:1").item() == on_gpu != pytest.approx(0.4963, abs=1e-4)
    torch.cuda.manual_seed(5)
    assert repr(torch.rand(1)) == "tensor([0.4963])"
    torch.cuda.set_rng_state_all(states)
    assert torch.rand(1, device="cuda").item() == on_gpu
