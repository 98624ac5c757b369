import copy

import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(73)
meta = nn.Linear(3, 1)

for _task in range(15):
    x = torch.randn(20, 3)
    y = x @ (2 + 0.3 * torch.randn(3, 1))
    learner = copy.deepcopy(meta)
    opt = torch.optim.SGD(learner.parameters(), lr=0.1)
    for _ in range(5):
        opt.zero_grad()
        loss = F.mse_loss(learner(x), y)
        loss.backward()
        opt.step()
    for p, q in zip(meta.parameters(), learner.parameters(), strict=True):
        p.data += 0.3 * (q.data - p.data)

print(f"{loss.item():.3f}")
