import torch

torch.manual_seed(21)
grades = torch.randn(70, 2)
admitted = (grades.sum(1) > 0).float().view(-1, 1)  # BLAME
theta = torch.zeros(2, requires_grad=True)

for _i in range(60):
    p = torch.sigmoid(grades @ theta)  # BLAME
    cost = -(admitted * torch.log(p) + (1 - admitted) * torch.log(1 - p)).mean()  # BLAME
    cost.backward()
    with torch.no_grad():
        theta -= 0.5 * theta.grad
        theta.grad.zero_()

print(f"{cost.item():.3f}")
