"""`torch.accelerator`, with no GPU and with simulated ones."""

import pytest

import tinytorch

pytest_plugins = ["tests.support.libraries"]


def test_without_a_gpu(torch):
    accelerator = torch.accelerator
    assert (accelerator.is_available(), accelerator.device_count()) == (False, 0)
    assert accelerator.current_accelerator() is accelerator.current_accelerator(check_available=True) is None
    for call in (accelerator.current_device_index, accelerator.synchronize, accelerator.empty_cache):
        with pytest.raises(RuntimeError, match="Cannot access accelerator device"):
            call()


def test_with_simulated_gpus(two_gpus):
    accelerator = tinytorch.accelerator
    accelerator.set_device_index(1)
    assert (accelerator.is_available(), accelerator.device_count(), accelerator.current_device_index()) == (
        True,
        2,
        1,
    )
    assert str(tinytorch.ones(1).to(accelerator.current_accelerator()).device) == "cuda:1"
