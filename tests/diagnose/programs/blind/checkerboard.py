import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(26)


class MLP(nn.Module):
    def __init__(self, sizes):
        super().__init__()
        self.layers = []  # BLAME
        for i in range(len(sizes) - 1):
            self.layers.append(nn.Linear(sizes[i], sizes[i + 1]))  # BLAME
        self.out = nn.Linear(sizes[-1], 2)

    def forward(self, x):
        for layer in self.layers:
            x = torch.tanh(layer(x))  # BLAME
        return self.out(x)


points = torch.randn(120, 2)
colour = (points.prod(1) > 0).long()
model = MLP([2, 8, 8])
opt = torch.optim.Adam(model.parameters(), lr=0.03)  # BLAME

for _ in range(70):
    opt.zero_grad()
    loss = F.cross_entropy(model(points), colour)
    loss.backward()
    opt.step()

print(f"{loss.item():.3f}")
