import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(101)
kind = torch.randint(0, 2, (40,))
images = torch.randn(40, 3, 4, 4) + kind.view(-1, 1, 1, 1)
rows = images.flatten(1)
conv, head = nn.Conv2d(3, 4, 3, padding=1), nn.Linear(4, 2)
nn.init.zeros_(head.weight)
nn.init.zeros_(head.bias)
opt = torch.optim.Adam([*conv.parameters(), *head.parameters()], lr=0.03)

for _ in range(25):
    h = conv(rows.view(-1, 3, 4, 4)).relu()
    tokens = h.view(40, 4, 16).permute(0, 2, 1)
    opt.zero_grad()
    loss = F.cross_entropy(head(tokens.mean(1)), kind, label_smoothing=0.1)
    loss.backward()
    opt.step()

print(f"{loss.item():.3f}")
