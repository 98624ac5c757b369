import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(93)
server = nn.Linear(3, 1)
phones = [torch.randn(20, 3) for _ in range(3)]

for _ in range(6):
    states = []
    for x in phones:
        local = nn.Linear(3, 1)
        local.load_state_dict(server.state_dict())
        opt = torch.optim.SGD(local.parameters(), lr=0.1)
        for _ in range(4):
            opt.zero_grad()
            loss = F.mse_loss(local(x), x.sum(1, keepdim=True))
            loss.backward()
            opt.step()
        states.append(local.state_dict())
    server.load_state_dict({k: sum(s[k] for s in states) / 3 for k in states[0]})

print(f"{loss.item():.4f}")
