"""Ten times the work should cost no more than about ten times the time and the memory."""

from __future__ import annotations

import tracemalloc
from collections.abc import Callable

import tinytorch as torch
from benchmarks import workloads
from benchmarks.timing import Step, seconds_per_step

ALLOWED = 13  # a larger job also falls out of the processor's caches


def chain(length: int) -> Step:
    def step() -> None:
        y = torch.tensor(1.0, requires_grad=True)
        for _ in range(length):
            y = y * 1.0
        y.backward()

    return step


def epoch(samples: int) -> Step:
    model, loss = torch.nn.Linear(64, 10), torch.nn.CrossEntropyLoss()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    data = torch.utils.data.TensorDataset(torch.randn(samples, 64), torch.randint(10, (samples,)))

    def step() -> None:
        for x, y in torch.utils.data.DataLoader(data, batch_size=32, shuffle=True):
            workloads.training_step(model, loss, optimizer, x, y)()

    return step


JOBS: list[tuple[str, int, Callable[[int], Step]]] = [
    ("graph length", 10_000, chain),
    ("batch, on the MLP 784-256-10", 128, lambda batch: workloads.mlp(torch, 784, 256, batch)),
    ("data set, one epoch", 5_000, epoch),
]


def peak_bytes(step: Step) -> int:
    tracemalloc.start()
    step()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def report() -> bool:
    print("| Ten times the | From | Time | Peak memory |\n|---|---|---|---|")
    results = []
    for name, size, job in JOBS:
        small, large = job(size), job(10 * size)
        rounds = [
            (seconds_per_step(small, 10, warm_up=0), seconds_per_step(large, 1, warm_up=0)) for _ in range(3)
        ]
        time = min(long for _, long in rounds) / min(short for short, _ in rounds)
        memory = peak_bytes(large) / peak_bytes(small)
        print(f"| {name} | {size:,} | ×{time:.1f} | ×{memory:.1f} |")
        results.append(max(time, memory) <= ALLOWED)
    return all(results)
