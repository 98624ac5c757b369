import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(15)
photos = torch.randn(100, 8)
tags = (photos[:, :4] > 0.3).float()
tagger = nn.Sequential(nn.Linear(8, 4), nn.Sigmoid())  # BLAME
opt = torch.optim.Adam(tagger.parameters(), lr=0.05)

for _ in range(60):
    chance = tagger(photos).sigmoid()  # BLAME
    loss = F.binary_cross_entropy(chance, tags)  # BLAME
    opt.zero_grad()
    loss.backward()
    opt.step()

print(f"right {((chance > 0.5).float() == tags).float().mean().item():.2f}")
