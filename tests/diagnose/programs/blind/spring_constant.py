import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(5)
stretch = torch.linspace(-1, 1, 40).unsqueeze(1)
force = -3 * stretch
net = nn.Linear(1, 1)

for _it in range(30):
    loss = F.smooth_l1_loss(net(stretch), force)
    loss.backward()  # BLAME
    nn.utils.clip_grad_norm_(net.parameters(), 1.0)
    net.zero_grad(set_to_none=False)  # BLAME
    for f in net.parameters():
        f.data.sub_(f.grad.data * 0.2)  # BLAME

print(round(loss.item(), 4))
