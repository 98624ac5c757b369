import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(90)
x = torch.randn(70, 4)
y = x[:, :3].argmax(1)
members = [nn.Linear(4, 3) for _ in range(3)]
opt = torch.optim.Adam([p for m in members for p in m.parameters()], lr=0.05)

for _ in range(35):
    vote = torch.stack([m(x).softmax(1) for m in members]).mean(0)
    loss = F.cross_entropy(torch.log(vote + 1e-8), y)
    opt.zero_grad()
    loss.backward()
    opt.step()

print(f"{loss.item():.3f}")
