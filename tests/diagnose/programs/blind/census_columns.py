import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(54)


def standardize(table):
    return (table - table.mean(0)) / table.std(0)  # BLAME


people = torch.cat([torch.randn(64, 3), torch.ones(64, 1)], dim=1)
owns_home = (people[:, 0] > 0).long()
inputs = standardize(people)  # BLAME
net = nn.Sequential(nn.Linear(4, 6), nn.ReLU(), nn.Linear(6, 2))
sgd = torch.optim.SGD(net.parameters(), lr=0.3)

for _epoch in range(30):
    loss = F.cross_entropy(net(inputs), owns_home)
    sgd.zero_grad()
    loss.backward()
    sgd.step()

print(f"{loss.item():.3f}")
