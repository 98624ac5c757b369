import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(24)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc1 = nn.Linear(3, 16)
        self.fc2 = nn.Linear(16, 1)

    def forward(self, x):
        x = F.relu(self.fc1(x))
        return F.relu(self.fc2(x))  # BLAME


sky = torch.randn(100, 3)
celsius = 3 * sky[:, :1] - sky[:, 1:2]
net = Net()
optimizer = torch.optim.Adam(net.parameters(), lr=0.03)

for _t in range(80):
    loss = F.mse_loss(net(sky), celsius)  # BLAME
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()

print(f"{loss.item():.3f}")
