import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(87)
doodles = (torch.randn(64, 2) @ torch.randn(2, 12) > 0).float()
enc = nn.Linear(12, 4)
dec = nn.Sequential(nn.Linear(2, 12), nn.Sigmoid())
opt = torch.optim.Adam([*enc.parameters(), *dec.parameters()], lr=0.04)

for _ in range(50):
    mu, logvar = enc(doodles).chunk(2, dim=1)
    z = mu + torch.randn_like(mu) * logvar.mul(0.5).exp_()
    kl = -0.5 * torch.sum(1 + logvar - mu.pow(2) - logvar.exp())
    opt.zero_grad()
    loss = F.binary_cross_entropy(dec(z), doodles, reduction="sum") + kl
    loss.backward()
    opt.step()

print(f"{loss.item() / 64:.2f}")
