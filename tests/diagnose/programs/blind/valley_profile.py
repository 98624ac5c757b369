import torch

torch.manual_seed(41)
x = torch.linspace(-2, 2, 40).reshape(-1, 1)
depth = x**2
W1 = torch.zeros(1, 8, requires_grad=True)  # BLAME
b1 = torch.zeros(8, requires_grad=True)  # BLAME
W2 = torch.zeros(8, 1, requires_grad=True)  # BLAME
b2 = torch.zeros(1, requires_grad=True)
params = [W1, b1, W2, b2]

for _i in range(150):
    hidden = torch.sigmoid(x @ W1 + b1)  # BLAME
    loss = ((hidden @ W2 + b2 - depth) ** 2).mean()
    loss.backward()
    with torch.no_grad():
        for p in params:
            p -= 0.2 * p.grad
            p.grad = None

print(f"{loss.item():.3f}")
