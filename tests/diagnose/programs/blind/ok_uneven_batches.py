import torch
import torch.nn as nn
import torch.nn.functional as F
from torch.utils.data import DataLoader, TensorDataset

torch.manual_seed(59)
x = torch.randn(110, 4)
y = x[:, :3].argmax(1)
loader = DataLoader(TensorDataset(x, y), batch_size=10, shuffle=True)
model = nn.Linear(4, 3)
opt = torch.optim.SGD(model.parameters(), lr=0.5)

for _epoch in range(6):
    for i, (xb, yb) in enumerate(loader, 1):
        loss = F.cross_entropy(model(xb), yb) / 4
        loss.backward()
        if i % 4 == 0 or i == len(loader):
            opt.step()
            opt.zero_grad()

print(f"{4 * loss.item():.3f}")
