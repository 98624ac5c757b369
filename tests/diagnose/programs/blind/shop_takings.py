import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(53)
days = torch.randn(80, 3)
takings = (20 + 15 * days[:, :1]).clamp(min=0)
target = torch.log(takings)  # BLAME
model = nn.Linear(3, 1)
opt = torch.optim.Adam(model.parameters(), lr=0.1)

for _ in range(40):
    opt.zero_grad()
    loss = F.mse_loss(model(days), target)
    loss.backward()
    opt.step()

print(f"{loss.item():.3f}")
