import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(103)
x = torch.randn(48, 6)
encoder = nn.Sequential(nn.Linear(6, 8), nn.BatchNorm1d(8), nn.ReLU(), nn.Linear(8, 4))
predictor, probe = nn.Linear(4, 4), nn.Linear(4, 2)
opt = torch.optim.SGD(nn.ModuleList([encoder, predictor, probe]).parameters(), lr=0.1)

for _ in range(30):
    a, b = encoder(x + 0.1 * torch.randn_like(x)), encoder(x + 0.1 * torch.randn_like(x))
    agree = F.cosine_similarity(predictor(a), b.detach()) + F.cosine_similarity(predictor(b), a.detach())
    opt.zero_grad()
    loss = F.cross_entropy(probe(a.detach()), (x[:, 0] > 0).long()) - agree.mean() / 2
    loss.backward()
    opt.step()

print(f"{loss.item():.3f}")
