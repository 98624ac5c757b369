import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(51)


class Activity(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv1d(3, 6, 3)
        self.fc = nn.Linear(6, 3)

    def forward(self, x):
        x = x.reshape(x.shape[0], 3, 12)  # BLAME
        return self.fc(self.conv(x).relu().mean(2))  # BLAME


axis = torch.randint(0, 3, (60,))
motion = torch.randn(60, 12, 3) + F.one_hot(axis, 3).unsqueeze(1)
model = Activity()
opt = torch.optim.Adam(model.parameters(), lr=0.02)

for _ in range(35):
    loss = F.cross_entropy(model(motion), axis)
    opt.zero_grad()
    loss.backward()
    opt.step()

print(f"{loss.item():.3f}")
