import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(71)
who = torch.randint(0, 4, (32,))
voice = torch.randn(4, 6)[who] + 0.3 * torch.randn(32, 6)
net = nn.Linear(6, 3)
opt = torch.optim.Adam(net.parameters(), lr=0.03)

for _ in range(30):
    z = F.normalize(net(voice), dim=1)
    itself = torch.eye(32, dtype=torch.bool)
    same = (who.view(-1, 1) == who).float() * ~itself
    logp = (z @ z.t() / 0.2).masked_fill(itself, float("-inf")).log_softmax(1)
    opt.zero_grad()
    loss = -(logp.masked_fill(itself, 0) * same).sum() / same.sum()
    loss.backward()
    opt.step()

print(f"{loss.item():.3f} {same.mean():.2f}")
