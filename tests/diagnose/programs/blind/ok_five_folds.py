import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(91)
x = torch.randn(75, 4)
y = (x[:, 0] > 0).float()
fold = torch.arange(75) % 5

for k in range(5):
    net = nn.Sequential(nn.Linear(4, 8), nn.ReLU(), nn.Dropout(0.1), nn.Linear(8, 1), nn.Flatten(0))
    opt = torch.optim.Adam(net.parameters(), lr=0.05)
    for _ in range(15):
        opt.zero_grad()
        loss = F.binary_cross_entropy_with_logits(net(x[fold != k]), y[fold != k])
        loss.backward()
        opt.step()
    net.eval()
    print(f"{((net(x[fold == k]).sigmoid() > 0.5) == y[fold == k]).float().mean():.2f}")
