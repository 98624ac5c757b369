import copy

import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(79)
x = torch.randn(64, 4)
y = x @ torch.randn(4, 1) + 0.3 * torch.randn(64, 1)
net = nn.Linear(4, 1)
fresh = copy.deepcopy(net.state_dict())
opt = torch.optim.SGD(net.parameters(), lr=1e-7)
grow = torch.optim.lr_scheduler.ExponentialLR(opt, 1.5)
tried = []

for _ in range(60):
    opt.zero_grad()
    loss = F.mse_loss(net(x), y)
    loss.backward()
    opt.step()
    tried.append((loss.item(), grow.get_last_lr()[0]))
    grow.step()
    if loss.item() > 100 * tried[0][0]:
        break
net.load_state_dict(fresh)
opt = torch.optim.SGD(net.parameters(), lr=min(tried)[1] / 10)

for _ in range(40):
    opt.zero_grad()
    loss = F.mse_loss(net(x), y)
    loss.backward()
    opt.step()

print(f"{loss.item():.3f}")
