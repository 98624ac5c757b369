import torch
from torch import nn

torch.manual_seed(0)
weather = torch.randn(120, 4)
rentals = weather @ torch.tensor([[2.0], [-1.0], [0.5], [3.0]]) + 4
model = nn.Linear(4, 1)
criterion = nn.MSELoss()
optimizer = torch.optim.SGD(model.parameters(), lr=0.05)

for _epoch in range(60):
    loss = criterion(model(weather), rentals)
    loss.backward()  # BLAME
    optimizer.step()  # BLAME

print("final loss", round(loss.item(), 3))
