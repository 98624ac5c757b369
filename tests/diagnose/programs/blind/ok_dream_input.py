import torch
from torch import nn

torch.manual_seed(96)
net = nn.Sequential(nn.Linear(6, 10), nn.Tanh(), nn.Dropout(0.3), nn.Linear(10, 3)).eval()
dream = torch.zeros(1, 6, requires_grad=True)
opt = torch.optim.Adam([dream], lr=0.1)

for _ in range(40):
    loss = -net(dream)[0, 1] + 0.01 * dream.pow(2).sum()
    opt.zero_grad()
    loss.backward()
    opt.step()
    dream.data.clamp_(-1, 1)

print(f"{loss.item():.3f}")
