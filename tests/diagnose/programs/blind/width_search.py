import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(31)


def build(width):
    return nn.Sequential(nn.Linear(2, width), nn.ReLU(), nn.Linear(width, 1))  # BLAME


x = torch.randn(60, 2)
y = x.abs().sum(1, keepdim=True)
model = build(4)
optimizer = torch.optim.Adam(model.parameters(), lr=0.03)  # BLAME

for width in (4, 8, 16):
    if width != 4:
        model = build(width)  # BLAME
    for _ in range(30):
        optimizer.zero_grad()
        loss = F.mse_loss(model(x), y)
        loss.backward()
        optimizer.step()  # BLAME
    print(width, f"{loss.item():.3f}")
