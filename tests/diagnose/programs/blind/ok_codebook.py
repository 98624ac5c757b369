import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(88)
x = torch.randn(64, 2) @ torch.randn(2, 6)
enc, dec, book = nn.Linear(6, 2), nn.Linear(2, 6), nn.Embedding(16, 2)
opt = torch.optim.Adam(nn.ModuleList([enc, dec, book]).parameters(), lr=0.03)

for _ in range(50):
    z = enc(x)
    distance = z.pow(2).sum(1, keepdim=True) + book.weight.pow(2).sum(1) - 2 * z @ book.weight.t()
    code = book(distance.argmin(1))
    commit = F.mse_loss(code, z.detach()) + 0.25 * F.mse_loss(z, code.detach())
    loss = F.mse_loss(dec(z + (code - z).detach()), x) + commit
    opt.zero_grad()
    loss.backward()
    opt.step()

print(f"{loss.item():.3f}")
