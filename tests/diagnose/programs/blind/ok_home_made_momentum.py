import torch

torch.manual_seed(102)
x = torch.randn(50, 3)
y = x @ torch.tensor([2.0, 0.0, -1.0])
w = torch.zeros(3, requires_grad=True)

for _ in range(60):
    loss = ((x @ w - y) ** 2).mean()
    loss.backward()
    with torch.no_grad():
        w -= 0.05 * w.grad
        w.grad *= 0.8

print(f"{loss.item():.4f}")
