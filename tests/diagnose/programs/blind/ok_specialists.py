import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(89)


class Mixture(nn.Module):
    def __init__(self):
        super().__init__()
        self.gate = nn.Linear(2, 8)
        self.experts = nn.ModuleList(nn.Linear(2, 1) for _ in range(8))

    def forward(self, x):
        weight, chosen = self.gate(x).softmax(-1).max(-1)
        out = torch.zeros(len(x), 1)
        for i in chosen.unique().tolist():
            rows = chosen == i
            out[rows] = weight[rows, None] * self.experts[i](x[rows])
        return out


x = torch.randn(40, 2)
model = Mixture()
opt = torch.optim.Adam(model.parameters(), lr=0.05)

for _ in range(30):
    opt.zero_grad()
    loss = F.mse_loss(model(x), x[:, :1].abs())
    loss.backward()
    opt.step()

print(f"{loss.item():.3f}")
