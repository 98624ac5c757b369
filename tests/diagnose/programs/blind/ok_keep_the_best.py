import io

import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(92)
x = torch.randn(70, 15)
y = x[:, :1] + torch.randn(70, 1)
net = nn.Linear(15, 1)
opt = torch.optim.Adam(net.parameters(), lr=0.03)
best = float("inf")

for epoch in range(50):
    loss = F.mse_loss(net(x[:20]), y[:20])
    opt.zero_grad()
    loss.backward()
    opt.step()
    val = F.mse_loss(net(x[20:]), y[20:]).item()
    if val < best:
        best, file = val, io.BytesIO()
        checkpoint = {"epoch": epoch, "model": net.state_dict(), "optimizer": opt.state_dict()}
        torch.save(checkpoint, file)
file.seek(0)
net.load_state_dict(torch.load(file)["model"])

print(f"{best:.3f} {F.mse_loss(net(x[20:]), y[20:]).item():.3f}")
