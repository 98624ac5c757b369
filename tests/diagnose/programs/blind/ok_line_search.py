import torch

torch.manual_seed(76)
x = torch.randn(50, 3)
y = x @ torch.tensor([1.0, -2.0, 3.0])
w = torch.zeros(3, requires_grad=True)


def closure():
    w.grad = None
    loss = ((x @ w - y) ** 2).mean()
    loss.backward()
    return loss.item()


for _ in range(8):
    before = closure()
    origin, slope, rate = w.detach().clone(), w.grad.clone(), 16.0
    for _ in range(12):
        w.data.copy_(origin - rate * slope)
        if closure() < before:
            break
        rate /= 2

print(f"{closure():.4f}")
