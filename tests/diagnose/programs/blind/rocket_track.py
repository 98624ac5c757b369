import torch

torch.manual_seed(58)
t = torch.linspace(-1, 1, 50)
altitude = 2 * t + 1
a = torch.zeros((), requires_grad=True)
b = torch.zeros((), requires_grad=True)
learning_rate = 0.021  # BLAME

for _i in range(80):
    loss = (a + b * t - altitude).pow(2).sum()  # BLAME
    loss.backward()  # BLAME
    with torch.no_grad():
        a -= learning_rate * a.grad  # BLAME
        b -= learning_rate * b.grad  # BLAME
        a.grad = b.grad = None

print(f"{loss.item():.3g}")
