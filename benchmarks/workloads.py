"""The training steps that are timed. Each is written once, and runs on either library."""

from __future__ import annotations

from typing import Any

from benchmarks.timing import Step


def scalar_descent(torch: Any) -> Step:
    w = torch.tensor([0.1], requires_grad=True)
    x, y = 2.0, 4.0

    def step() -> None:
        ((w * x - y) ** 2).backward()
        w.data = w.data - 0.01 * w.grad.data
        w.grad.data.zero_()

    return step


def training_step(model: Any, loss: Any, optimizer: Any, x: Any, y: Any) -> Step:
    def step() -> None:
        optimizer.zero_grad()
        loss(model(x), y).backward()
        optimizer.step()

    return step


def line(torch: Any) -> Step:
    model, x = torch.nn.Linear(1, 1), torch.tensor([[1.0], [2.0], [3.0]])
    return training_step(model, torch.nn.MSELoss(), torch.optim.SGD(model.parameters(), lr=0.01), x, 2 * x)


def classifier(torch: Any, model: Any, *batch_shape: int) -> Step:
    x, y = torch.randn(batch_shape), torch.randint(10, batch_shape[:1])
    return training_step(model, torch.nn.CrossEntropyLoss(), torch.optim.Adam(model.parameters()), x, y)


def mlp(torch: Any, inputs: int, hidden: int, batch: int) -> Step:
    nn = torch.nn
    model = nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, 10))
    return classifier(torch, model, batch, inputs)


def cnn(torch: Any) -> Step:
    nn = torch.nn
    model = nn.Sequential(
        *[nn.Conv2d(1, 8, 3), nn.ReLU(), nn.MaxPool2d(2)],
        *[nn.Conv2d(8, 16, 3), nn.ReLU(), nn.MaxPool2d(2)],
        *[nn.Flatten(), nn.Linear(16 * 5 * 5, 10)],
    )
    return classifier(torch, model, 32, 1, 28, 28)
