import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(10)
soil = torch.randn(200, 5)
harvest = soil.sum(1, keepdim=True)
model = nn.Sequential(nn.Linear(5, 16), nn.ReLU(), nn.Linear(16, 1))
opt = torch.optim.RMSprop(model.parameters(), lr=0.005)
total = 0

for _step in range(150):
    rows = torch.randint(0, 200, (20,))
    loss = F.mse_loss(model(soil[rows]), harvest[rows])  # BLAME
    opt.zero_grad()
    loss.backward()  # BLAME
    opt.step()
    total += loss  # BLAME

print(f"average loss {total / 150:.3f}")
