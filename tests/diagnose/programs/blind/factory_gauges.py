import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(46)
gauges = 50 + 10 * torch.randn(100, 4)
scrap = (gauges[:, 0] > 50).long()
net = nn.Sequential(nn.BatchNorm1d(4), nn.Linear(4, 8), nn.Tanh(), nn.Linear(8, 2))
net.eval()  # BLAME

with torch.no_grad():
    print(f"before {F.cross_entropy(net(gauges), scrap).item():.3f}")
opt = torch.optim.SGD(net.parameters(), lr=0.1)

for _ in range(50):
    loss = F.cross_entropy(net(gauges), scrap)  # BLAME
    opt.zero_grad()
    loss.backward()  # BLAME
    opt.step()

print(f"after {loss.item():.3f}")
