import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(74)
x = torch.randn(64, 5)
y = (x[:, 0] > 0).long()
model = nn.Sequential(nn.Linear(5, 12), nn.ReLU(), nn.Dropout(0.1), nn.Linear(12, 2))
opt = torch.optim.SGD(model.parameters(), lr=0.3)


def perturb():
    model.eval()
    delta = torch.zeros_like(x, requires_grad=True)
    for _ in range(3):
        F.cross_entropy(model(x + delta), y).backward()
        delta.data = (delta + 0.05 * delta.grad.sign()).clamp(-0.1, 0.1)
        delta.grad.zero_()
    model.train()
    return delta.detach()


for _ in range(25):
    harder = x + perturb()
    loss = F.cross_entropy(model(harder), y)
    opt.zero_grad()
    loss.backward()
    opt.step()

print(f"{loss.item():.3f}")
