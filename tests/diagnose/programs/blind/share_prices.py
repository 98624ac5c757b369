import torch
import torch.nn as nn
import torch.nn.functional as F
from torch.utils.data import DataLoader, TensorDataset

torch.manual_seed(49)


class Forecaster(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(1, 8)  # BLAME
        self.linear = nn.Linear(8, 1)

    def forward(self, x):
        out, _ = self.lstm(x)  # BLAME
        return self.linear(out[:, -1, :])  # BLAME


series = torch.sin(torch.arange(70) * 0.9)
windows = torch.stack([series[i : i + 5] for i in range(64)]).unsqueeze(-1)
following = series[5:69].unsqueeze(-1)
loader = DataLoader(TensorDataset(windows, following), batch_size=16, shuffle=True)
model = Forecaster()
opt = torch.optim.Adam(model.parameters(), lr=0.05)

for _epoch in range(8):
    for x, y in loader:
        loss = F.mse_loss(model(x), y)
        opt.zero_grad()
        loss.backward()
        opt.step()

print(f"{loss.item():.3f}")
