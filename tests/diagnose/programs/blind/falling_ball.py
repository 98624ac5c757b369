import torch

torch.manual_seed(7)
t = torch.linspace(0, 2, 30)
drop = 0.5 * 9.81 * t**2
g = torch.tensor(1.0, requires_grad=True)

for _ in range(40):
    loss = ((0.5 * g * t**2 - drop) ** 2).mean()
    loss.backward()  # BLAME
    with torch.no_grad():
        updated = g - 0.5 * g.grad  # BLAME
    g.grad.zero_()  # BLAME

print(f"g = {updated.item():.2f}, loss {loss.item():.2f}")
