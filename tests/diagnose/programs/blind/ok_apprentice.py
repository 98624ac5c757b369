import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(65)
x = torch.randn(90, 6)
y = x[:, :4].argmax(1)
big = nn.Sequential(nn.Linear(6, 24), nn.ReLU(), nn.Dropout(0.1), nn.Linear(24, 4))
opt = torch.optim.Adam(big.parameters(), lr=0.03)

for _ in range(30):
    opt.zero_grad()
    loss = F.cross_entropy(big(x), y)
    loss.backward()
    opt.step()
big.eval()
small = nn.Linear(6, 4)
opt = torch.optim.Adam(small.parameters(), lr=0.05)

for _ in range(30):
    soft = F.softmax(big(x) / 3, dim=1).detach()
    scores = small(x)
    opt.zero_grad()
    loss = 9 * F.kl_div(F.log_softmax(scores / 3, dim=1), soft, reduction="batchmean") + F.cross_entropy(
        scores, y
    )
    loss.backward()
    opt.step()

print(f"{loss.item():.3f}")
