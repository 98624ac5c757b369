import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(97)
x = torch.randn(40, 5)
y = (x[:, 3] > 0).long()
net = nn.Linear(5, 2)
opt = torch.optim.SGD(net.parameters(), lr=0.5)

for _ in range(20):
    opt.zero_grad()
    loss = F.cross_entropy(net(x), y)
    loss.backward()
    opt.step()
fisher = torch.zeros(2, 5)

for row, label in zip(x, y, strict=True):
    net.zero_grad()
    F.cross_entropy(net(row[None]), label[None]).backward()
    fisher += net.weight.grad**2

print(fisher.sum(0).argmin().item())
