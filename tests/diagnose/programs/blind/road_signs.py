import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(28)


class ConvNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(1, 3, 3)

    def forward(self, x):
        x = F.max_pool2d(F.relu(self.conv(x)), 2)
        x = x.view(x.size(0), -1)
        return nn.Linear(x.size(1), 2)(x)  # BLAME


sign = torch.randint(0, 2, (40,))
pictures = torch.randn(40, 1, 6, 6) + sign.view(-1, 1, 1, 1)
net = ConvNet()
optimizer = torch.optim.Adam(net.parameters(), lr=0.02)  # BLAME

for _epoch in range(40):
    optimizer.zero_grad()
    loss = F.cross_entropy(net(pictures), sign)
    loss.backward()
    optimizer.step()

print(f"{loss.item():.3f}")
