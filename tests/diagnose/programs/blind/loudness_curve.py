import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(56)


def compress(h):
    return torch.where(h > 0, h**0.5, 0.1 * h)  # BLAME


signal = torch.randn(50, 3)
heard = signal[:, :1].abs()
a, b = nn.Linear(3, 8), nn.Linear(8, 1)
opt = torch.optim.SGD([{"params": a.parameters()}, {"params": b.parameters()}], lr=0.05)

for _ in range(30):
    loss = F.mse_loss(b(compress(a(signal))), heard)
    opt.zero_grad()
    loss.backward()  # BLAME
    opt.step()

print(f"{loss.item():.3f}")
