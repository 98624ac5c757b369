import torch
import torch.nn as nn

torch.manual_seed(11)
x = torch.randn(300, 6)
y = (x[:, :1] > x[:, 1:2]).float()
model = nn.Sequential(nn.Linear(6, 32), nn.ReLU(), nn.Linear(32, 1))
criterion = nn.BCEWithLogitsLoss()
optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
history = {"train": [], "val": []}

for _epoch in range(100):
    optimizer.zero_grad()
    loss = criterion(model(x[:200]), y[:200])
    loss.backward()
    optimizer.step()
    history["train"].append(loss.item())
    val_loss = criterion(model(x[200:]), y[200:])  # BLAME
    history["val"].append(val_loss)  # BLAME

print(f"best validation loss {min(history['val']).item():.3f}")
