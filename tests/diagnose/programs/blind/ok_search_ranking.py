import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(70)
pages = torch.randn(30, 4)
relevance = pages[:, 0] - pages[:, 2]
scorer = nn.Linear(4, 1, bias=False)
opt = torch.optim.SGD(scorer.parameters(), lr=0.5)
better = relevance[:, None] > relevance

for _ in range(40):
    s = scorer(pages)
    margin = s - s.squeeze(1)
    loss = F.softplus(-margin)[better].mean()
    opt.zero_grad()
    loss.backward()
    opt.step()

print(f"{((margin > 0) == better).float().mean():.2f}")
