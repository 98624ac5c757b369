import math

import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(78)
x = torch.randn(64, 4)
y = x.sum(1, keepdim=True).tanh()
net = nn.Sequential(nn.Linear(4, 8), nn.GELU(), nn.Linear(8, 1))
opt = torch.optim.AdamW(net.parameters(), lr=0.03)


def factor(step):
    return step / 10 if step < 10 else 0.5 * (1 + math.cos(math.pi * ((step - 10) % 20) / 19))


schedule = torch.optim.lr_scheduler.LambdaLR(opt, factor)

for _ in range(90):
    loss = F.mse_loss(net(x), y)
    opt.zero_grad()
    loss.backward()
    opt.step()
    schedule.step()

print(f"{loss.item():.4f}")
