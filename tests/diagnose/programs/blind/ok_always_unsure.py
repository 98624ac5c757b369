import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(67)


class Bayesian(nn.Module):
    def __init__(self):
        super().__init__()
        self.a, self.b = nn.Linear(3, 16), nn.Linear(16, 2)

    def forward(self, x):
        return self.b(F.dropout(self.a(x).relu(), 0.3, training=True))


x = torch.randn(80, 3)
y = (x[:, 1] > 0).long()
model = Bayesian()
opt = torch.optim.Adam(model.parameters(), lr=0.03)

for _ in range(30):
    opt.zero_grad()
    loss = F.cross_entropy(model(x[:60]), y[:60])
    loss.backward()
    opt.step()
model.eval()

with torch.no_grad():
    p = sum(model(x[60:]).softmax(-1) for _ in range(20)) / 20

print(f"{F.nll_loss(p.log(), y[60:]).item():.3f}")
