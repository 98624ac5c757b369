import torch
import torch.nn as nn

torch.manual_seed(99)
x = torch.randn(80, 2)
minutes = 3 + x[:, :1] + 0.5 * torch.randn(80, 1)
levels = torch.tensor([0.1, 0.5, 0.9])
net = nn.Sequential(nn.Linear(2, 3), nn.Softplus())
opt = torch.optim.Adam(net.parameters(), lr=0.1)

for _ in range(60):
    miss = minutes - net(x)
    opt.zero_grad()
    loss = torch.maximum(levels * miss, (levels - 1) * miss).mean()
    loss.backward()
    opt.step()

print([round(v, 2) for v in (miss < 0).float().mean(0).tolist()])
