import torch
from torch import nn

torch.manual_seed(62)
G = nn.Linear(2, 2)
D = nn.Sequential(nn.Linear(2, 8), nn.Tanh(), nn.Linear(8, 1))
opt_g = torch.optim.Adam(G.parameters(), lr=0.02, betas=(0.0, 0.9))
opt_d = torch.optim.Adam(D.parameters(), lr=0.02, betas=(0.0, 0.9))

for _step in range(50):
    real, fake = torch.randn(24, 2) + 1, G(torch.randn(24, 2))
    mix = torch.lerp(real, fake.detach(), torch.rand(24, 1)).requires_grad_()
    (slope,) = torch.autograd.grad(D(mix).sum(), mix, create_graph=True)
    loss = D(fake.detach()).mean() - D(real).mean() + ((slope.norm(dim=1) - 1) ** 2).mean()
    opt_d.zero_grad()
    loss.backward()
    opt_d.step()
    D.requires_grad_(False)
    loss = -D(fake).mean()
    opt_g.zero_grad()
    loss.backward()
    opt_g.step()
    D.requires_grad_(True)

print(f"{G.bias.mean().item():.2f}")
