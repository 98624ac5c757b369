import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(75)
x = torch.randn(80, 8)
y = x[:, :1] - x[:, 1:2]
net = nn.Sequential(nn.Linear(8, 10), nn.Tanh(), nn.Linear(10, 1))
birth = {k: v.clone() for k, v in net.state_dict().items()}
mask = torch.ones(10, 8)

for keep in (40, 20, 10):
    net.load_state_dict(birth)
    opt = torch.optim.Adam(net.parameters(), lr=0.03)
    for _ in range(30):
        net[0].weight.data.mul_(mask)
        opt.zero_grad()
        loss = F.mse_loss(net(x), y)
        loss.backward()
        opt.step()
    size = net[0].weight.detach().abs() * mask
    mask = (size >= size.flatten().topk(keep).values[-1]).float()
    print(f"{loss.item():.3f}")
