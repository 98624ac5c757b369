import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(57)
area = 40 + 100 * torch.rand(60, 1)
price = 3 * area + 20
model = nn.Linear(1, 1)
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)  # BLAME

for _epoch in range(40):
    loss = F.mse_loss(model(area), price)  # BLAME
    optimizer.zero_grad()
    loss.backward()  # BLAME
    optimizer.step()  # BLAME

print(f"{loss.item():.3g}")
