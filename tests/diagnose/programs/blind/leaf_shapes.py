import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

torch.manual_seed(42)
x = torch.randn(200, 6)
y = x[:, :3].argmax(1)
model = nn.Sequential(nn.Linear(6, 12), nn.ReLU(), nn.Dropout(0.5), nn.Linear(12, 3))  # BLAME
optimizer = torch.optim.Adam(model.parameters(), lr=0.03)

for _epoch in range(50):
    optimizer.zero_grad()
    F.cross_entropy(model(x[:140]), y[:140]).backward()
    optimizer.step()
correct = 0

with torch.no_grad():  # BLAME
    for data, labels in DataLoader(TensorDataset(x[140:], y[140:]), batch_size=20):
        _, predicted = torch.max(model(data).data, 1)  # BLAME
        correct += (predicted == labels).sum().item()

print(f"Accuracy: {100 * correct // 60} %")
