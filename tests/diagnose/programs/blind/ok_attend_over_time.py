import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(84)
gru, score, head = nn.GRU(2, 6), nn.Linear(6, 1, bias=False), nn.Linear(6, 1)
opt = torch.optim.Adam(nn.ModuleList([gru, score, head]).parameters(), lr=0.04)
clips = torch.randn(20, 5, 2)
peak = clips[:, :, 0].amax(1)

for _ in range(30):
    states, _ = gru(clips.transpose(0, 1))
    weights = F.softmax(score(states), dim=0)
    loss = F.mse_loss(head((weights * states).sum(0))[:, 0], peak)
    opt.zero_grad()
    loss.backward()
    opt.step()

print(f"{loss.item():.3f}")
