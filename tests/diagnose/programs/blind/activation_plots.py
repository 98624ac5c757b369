import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(35)
x = torch.linspace(-2, 2, 50).view(-1, 1)
y = torch.cos(2 * x)
first, second = nn.Linear(1, 10), nn.Linear(10, 1)
opt = torch.optim.Adam([*first.parameters(), *second.parameters()], lr=0.03)

for _step in range(90):
    hidden = torch.tanh(first(x))  # BLAME
    loss = F.mse_loss(second(hidden), y)  # BLAME
    picture = hidden.detach().numpy()  # BLAME
    picture += 1  # BLAME
    picture *= 127.5  # BLAME
    opt.zero_grad()
    loss.backward()  # BLAME
    opt.step()

print(f"{loss.item():.3f}")
