import torch
from torch import nn

torch.manual_seed(34)
clouds = torch.randn(90, 3)
rained = (clouds[:, :1] > 0.2).float()
model = nn.Linear(3, 1)
opt = torch.optim.SGD(model.parameters(), lr=2.0)

for _epoch in range(50):
    p = torch.sigmoid(model(clouds))  # BLAME
    loss = ((p - rained) ** 2).mean()
    forecast = p.data  # BLAME
    forecast.round_()  # BLAME
    accuracy = (forecast == rained).float().mean().item()
    opt.zero_grad()
    loss.backward()  # BLAME
    opt.step()

print(f"loss {loss.item():.3f}, accuracy {accuracy:.2f}")
