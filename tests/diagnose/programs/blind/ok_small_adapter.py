import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(95)


class Adapted(nn.Module):
    def __init__(self, base):
        super().__init__()
        self.base = base.requires_grad_(False)
        self.down = nn.Parameter(0.3 * torch.randn(6, 2))
        self.up = nn.Parameter(torch.zeros(2, 4))

    def forward(self, x):
        return self.base(x) + x @ self.down @ self.up


x = torch.randn(60, 6)
model = Adapted(nn.Linear(6, 4))
y = model.base(x) + x[:, :1]
opt = torch.optim.Adam(model.parameters(), lr=0.05)

for _ in range(40):
    opt.zero_grad()
    loss = F.mse_loss(model(x), y)
    loss.backward()
    opt.step()
model.base.weight.data += (model.down @ model.up).T.data

print(f"{F.mse_loss(model.base(x), y).item():.4f}")
