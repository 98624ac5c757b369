import numpy as np
import torch

torch.manual_seed(33)
seeds = torch.randn(80, 4)
height = (seeds[:, :1] - seeds[:, 1:2]).abs()
w1 = torch.randn(4, 6, requires_grad=True)  # BLAME
w2 = torch.zeros(6, 1, requires_grad=True)
opt = torch.optim.Adam([w1, w2], lr=0.05)

for _t in range(80):
    h = seeds.mm(w1)  # BLAME
    h = torch.from_numpy(np.maximum(h.detach().numpy(), 0))  # BLAME
    loss = (h.mm(w2) - height).pow(2).mean()  # BLAME
    opt.zero_grad()
    loss.backward()
    opt.step()

print(f"{loss.item():.3f}")
