import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(40)


def init_weights(m):
    if isinstance(m, nn.Linear):
        nn.init.constant_(m.weight, 0.1)  # BLAME
        m.bias.data.fill_(0.0)  # BLAME


switches = torch.tensor([[0.0, 0], [0, 1], [1, 0], [1, 1]])
lamp = torch.tensor([[0.0], [1], [1], [0]])
net = nn.Sequential(nn.Linear(2, 6), nn.Tanh(), nn.Linear(6, 1))  # BLAME
net.apply(init_weights)  # BLAME
opt = torch.optim.Adam(net.parameters(), lr=0.05)

for _ in range(100):
    opt.zero_grad()
    loss = F.binary_cross_entropy_with_logits(net(switches), lamp)
    loss.backward()
    opt.step()

print(f"{loss.item():.3f}")
