import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(63)
q, target = nn.Linear(5, 2, bias=False), nn.Linear(5, 2, bias=False)
opt = torch.optim.Adam(q.parameters(), lr=0.05)
cells = torch.eye(5)

for step in range(80):
    if step % 10 == 0:
        target.load_state_dict(q.state_dict())
    s, a = torch.randint(0, 4, (16,)), torch.randint(0, 2, (16,))
    after = (s + 2 * a - 1).clamp(0, 4)
    done = (after == 4).float()
    goal = done + 0.7 * (1 - done) * target(cells[after]).max(1)[0].detach()
    opt.zero_grad()
    loss = F.smooth_l1_loss(q(cells[s]).gather(1, a[:, None]), goal.unsqueeze(1))
    loss.backward()
    opt.step()

print(q(cells[:4]).argmax(1).tolist())
