import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(77)
x = torch.randn(60, 4)
y = x[:, :3].argmax(1)
net = nn.Linear(4, 3)
opt = torch.optim.SGD(net.parameters(), lr=0.3)


def closure():
    opt.zero_grad()
    loss = F.cross_entropy(net(x), y)
    loss.backward()
    return loss


for _ in range(30):
    closure()
    nudges = [0.05 * p.grad / p.grad.norm() for p in net.parameters()]
    for p, e in zip(net.parameters(), nudges, strict=True):
        p.data.add_(e)
    loss = closure()
    for p, e in zip(net.parameters(), nudges, strict=True):
        p.data.sub_(e)
    opt.step()

print(f"{loss.item():.3f}")
