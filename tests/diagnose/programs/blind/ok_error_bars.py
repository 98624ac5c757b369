import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(66)
x = torch.linspace(-2, 2, 40)[:, None]
net = nn.Sequential(nn.Linear(1, 24), nn.ReLU(), nn.Dropout(0.2), nn.Linear(24, 1))
opt = torch.optim.Adam(net.parameters(), lr=0.02)

for _ in range(50):
    loss = F.mse_loss(net(x), x.sin())
    opt.zero_grad()
    loss.backward()
    opt.step()
new = torch.tensor([[0.0], [1.0], [5.0]])

with torch.no_grad():
    draws = net(new.repeat(50, 1)).view(50, 3)

print([round(s, 2) for s in draws.std(0).tolist()])
