import torch
import torch.nn as nn

torch.manual_seed(9)
hours = torch.linspace(-3, 3, 64)[:, None]
level = torch.sin(hours)
model = nn.Sequential(nn.Linear(1, 16), nn.Tanh(), nn.Linear(16, 1))
opt = torch.optim.Adam(model.parameters(), lr=0.02)
decay = torch.optim.lr_scheduler.ExponentialLR(opt, gamma=0.1)  # BLAME

for _epoch in range(100):
    loss = (model(hours) - level).pow(2).mean()
    loss.backward()
    opt.step()
    opt.zero_grad()
    decay.step()  # BLAME

print(f"{loss.item():.4f}")
