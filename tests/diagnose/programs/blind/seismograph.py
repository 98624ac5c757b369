import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(48)


class Block(nn.Module):
    def __init__(self, rate):
        super().__init__()
        self.rate = rate
        self.conv = nn.Conv1d(2, 6, 3, padding=1)

    def forward(self, x):
        return F.dropout1d(F.gelu(self.conv(x)), self.rate, True)  # BLAME


waves = torch.randn(60, 2, 8)
size = 4 * waves[:, 0].mean(1, keepdim=True)
model = nn.Sequential(Block(0.4), nn.AdaptiveAvgPool1d(1), nn.Flatten(), nn.Linear(6, 1))
opt = torch.optim.Adam(model.parameters(), lr=0.05)

for _ in range(40):
    opt.zero_grad()
    F.mse_loss(model(waves[:40]), size[:40]).backward()
    opt.step()
model.eval()

with torch.no_grad():
    print(f"{F.mse_loss(model(waves[40:]), size[40:]).item():.3f}")  # BLAME
