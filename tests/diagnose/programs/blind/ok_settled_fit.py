import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(80)
x = torch.randn(60, 2)
y = x[:, :1] + 0.3 * torch.randn(60, 1)
net = nn.Linear(2, 1)
opt = torch.optim.SGD(net.parameters(), lr=0.3)
plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(opt, patience=2)

for _ in range(120):
    loss = F.mse_loss(net(x), y)
    opt.zero_grad()
    loss.backward()
    opt.step()
    plateau.step(loss.item())

print(f"{loss.item():.3f} {opt.param_groups[0]['lr']:.0e}")
