import torch
import torch.nn as nn
import torch.nn.functional as F
from torch.utils.data import DataLoader, TensorDataset

torch.manual_seed(45)
x = torch.randn(160, 20)
y = (x[:, 0] + 0.7 * torch.randn(160) > 0).long()
loader = DataLoader(TensorDataset(x[:60], y[:60]), batch_size=20, shuffle=True)
model = nn.Sequential(nn.Dropout(0.3), nn.Linear(20, 32), nn.ReLU(), nn.Dropout(), nn.Linear(32, 2))
optimizer = torch.optim.Adam(model.parameters(), lr=0.01)


def evaluate():
    model.eval()  # BLAME
    with torch.no_grad():
        return F.cross_entropy(model(x[60:]), y[60:]).item()


model.train()  # BLAME

for _epoch in range(20):
    for xb, yb in loader:
        loss = F.cross_entropy(model(xb), yb)  # BLAME
        optimizer.zero_grad()
        loss.backward()  # BLAME
        optimizer.step()
    val = evaluate()  # BLAME

print(f"validation loss {val:.3f}")
