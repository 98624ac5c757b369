import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(60)
x = torch.randn(80, 5)
y = (x[:, 0] > 0).long()
body = nn.Sequential(nn.Linear(5, 8), nn.BatchNorm1d(8), nn.ReLU())
head = nn.Linear(8, 2)
pretext = nn.Linear(8, 5)
opt = torch.optim.Adam([*body.parameters(), *pretext.parameters()], lr=0.03)

for _ in range(25):
    loss = F.mse_loss(pretext(body(x)), x)
    opt.zero_grad()
    loss.backward()
    opt.step()
body.eval()
opt = torch.optim.Adam(head.parameters(), lr=0.03)

for epoch in range(40):
    if epoch == 20:
        opt.add_param_group({"params": body[0].parameters(), "lr": 0.003})
    with torch.set_grad_enabled(epoch >= 20):
        features = body(x)
    body.zero_grad()
    loss = F.cross_entropy(head(features), y)
    opt.zero_grad()
    loss.backward()
    opt.step()

print(f"{loss.item():.3f}")
