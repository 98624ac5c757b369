import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(44)
flats = torch.randn(130, 4)
rent = 5 + flats.sum(1, keepdim=True)
model = nn.Sequential(nn.Linear(4, 16), nn.ReLU(), nn.Dropout(0.4), nn.Linear(16, 1))  # BLAME
opt = torch.optim.Adam(model.parameters(), lr=0.05)
model.train()  # BLAME

for _ in range(70):
    loss = F.mse_loss(model(flats[:100]), rent[:100])
    opt.zero_grad()
    loss.backward()
    opt.step()
error = (model(flats[100:]) - rent[100:]).abs().mean()  # BLAME

print(f"test error {error.item():.2f}")
