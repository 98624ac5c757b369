import torch

torch.manual_seed(3)
km = torch.randn(50)
fare = 2.2 * km + 3.5
slope = torch.tensor(0.0, requires_grad=True)
base = torch.tensor(0.0, requires_grad=True)

for _i in range(80):
    cost = torch.mean((slope * km + base - fare) ** 2)
    cost.backward()  # BLAME
    with torch.no_grad():
        slope.sub_(0.05 * slope.grad)
        base.sub_(0.05 * base.grad)  # BLAME
    slope.grad = None  # BLAME

print(f"fare = {slope.item():.2f} km + {base.item():.2f}")
