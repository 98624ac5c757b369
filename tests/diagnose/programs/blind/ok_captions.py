import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(69)
pictures = torch.randn(24, 6)
captions = pictures @ torch.randn(6, 5)
see, read = nn.Linear(6, 4), nn.Linear(5, 4)
opt = torch.optim.Adam([*see.parameters(), *read.parameters()], lr=0.03)

for _ in range(40):
    match = F.normalize(see(pictures)) @ F.normalize(read(captions)).T / 0.1
    opt.zero_grad()
    loss = -(match.log_softmax(0).diag().mean() + match.log_softmax(1).diag().mean()) / 2
    loss.backward()
    opt.step()

print(f"{loss.item():.3f}")
