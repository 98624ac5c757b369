import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(68)
y = torch.randint(0, 3, (120,))
x = 3 * torch.eye(3)[y] + torch.randn(120, 3)
net = nn.Sequential(nn.Linear(3, 12), nn.BatchNorm1d(12), nn.ReLU(), nn.Linear(12, 3))
opt = torch.optim.SGD(net.parameters(), lr=0.2)

for _ in range(40):
    with torch.no_grad():
        confidence, guess = net(x[20:]).softmax(1).max(1)
    noisy = net(x[20:] + 0.3 * torch.randn(100, 3))
    unlabelled = (F.cross_entropy(noisy, guess, reduction="none") * (confidence > 0.9)).mean()
    loss = F.cross_entropy(net(x[:20]), y[:20]) + unlabelled
    opt.zero_grad()
    loss.backward()
    opt.step()
net.eval()

print(f"{(net(x).argmax(1) == y).float().mean():.2f}")
