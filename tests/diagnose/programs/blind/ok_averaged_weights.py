import copy

import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(94)
x = 2 + torch.randn(80, 4)
y = x[:, :2].argmax(1)
net = nn.Sequential(nn.Linear(4, 8), nn.BatchNorm1d(8), nn.ReLU(), nn.Linear(8, 2))
opt = torch.optim.SGD(net.parameters(), lr=0.2)
trail = []

for _ in range(40):
    loss = F.cross_entropy(net(x), y)
    opt.zero_grad()
    loss.backward()
    opt.step()
    trail.append(nn.utils.parameters_to_vector(net.parameters()).detach())
average = copy.deepcopy(net)
nn.utils.vector_to_parameters(torch.stack(trail[20:]).mean(0), average.parameters())

with torch.no_grad():
    for batch in x.split(20) * 5:
        average(batch)
    average.eval()
    print(f"{(average(x).argmax(1) == y).float().mean():.2f}")
