import torch
import torch.nn as nn

torch.manual_seed(61)
G = nn.Sequential(nn.Linear(2, 8), nn.ReLU(), nn.Linear(8, 1))
critic = nn.Sequential(nn.Linear(1, 8), nn.ReLU(), nn.Linear(8, 1))
opt_g = torch.optim.RMSprop(G.parameters(), lr=0.005)
opt_c = torch.optim.RMSprop(critic.parameters(), lr=0.005)

for _step in range(30):
    for _ in range(3):
        opt_c.zero_grad()
        loss = critic(G(torch.randn(32, 2)).detach()).mean() - critic(2 + torch.randn(32, 1)).mean()
        loss.backward()
        opt_c.step()
        for p in critic.parameters():
            p.data.clamp_(-0.05, 0.05)
    opt_g.zero_grad()
    loss = -critic(G(torch.randn(32, 2))).mean()
    loss.backward()
    opt_g.step()

print(f"{G(torch.randn(200, 2)).mean().item():.2f}")
