import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(30)
features = torch.randn(100, 8)
breed = features[:, :5].argmax(1)
model = nn.Sequential(nn.Linear(8, 8), nn.Tanh(), nn.Linear(8, 100))
optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)  # BLAME
model[2] = nn.Linear(8, 5)  # BLAME

for _epoch in range(50):
    model.zero_grad()
    loss = F.cross_entropy(model(features), breed)
    loss.backward()
    optimizer.step()  # BLAME

print(f"{loss.item():.3f}")
