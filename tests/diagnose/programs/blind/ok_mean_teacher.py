import copy

import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(64)
x = torch.randn(100, 4)
y = (x[:, 0] > 0).long()
student = nn.Sequential(nn.Linear(4, 12), nn.ReLU(), nn.Dropout(0.2), nn.Linear(12, 2))
teacher = copy.deepcopy(student).eval()
opt = torch.optim.Adam(student.parameters(), lr=0.02)

for _ in range(40):
    with torch.no_grad():
        aim = teacher(x[30:]).softmax(1)
    loss = F.cross_entropy(student(x[:30]), y[:30]) + F.mse_loss(student(x[30:]).softmax(1), aim)
    opt.zero_grad()
    loss.backward()
    opt.step()
    for slow, fast in zip(teacher.parameters(), student.parameters(), strict=True):
        slow.data.mul_(0.9).add_(fast.data, alpha=0.1)

print(f"{(teacher(x).argmax(1) == y).float().mean():.2f}")
