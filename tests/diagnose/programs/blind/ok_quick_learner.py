import torch
import torch.nn.functional as F

torch.manual_seed(72)


def net(x, p):
    return torch.tanh(x @ p[0] + p[1]) @ p[2]


start = [
    torch.randn(1, 8).requires_grad_(),
    torch.zeros(8, requires_grad=True),
    torch.zeros(8, 1, requires_grad=True),
]
opt = torch.optim.Adam(start, lr=0.02)

for _ in range(25):
    opt.zero_grad()
    for _ in range(3):
        x = torch.randn(20, 1)
        y = (1 + torch.rand(1)) * x.sin()
        grads = torch.autograd.grad(F.mse_loss(net(x[:10], start), y[:10]), start, create_graph=True)
        fast = [p - 0.05 * g for p, g in zip(start, grads, strict=True)]
        loss = F.mse_loss(net(x[10:], fast), y[10:])
        loss.backward()
    opt.step()

print(f"{loss.item():.3f}")
