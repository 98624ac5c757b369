import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

torch.manual_seed(4)
X = torch.randn(128, 6)
y = (X[:, 0] + X[:, 3] > 0).long()
loader = DataLoader(TensorDataset(X, y), batch_size=32, shuffle=True)
model = nn.Sequential(nn.Linear(6, 12), nn.ReLU(), nn.Linear(12, 2))


def train(dataloader, model, loss_fn, optimizer):
    model.train()
    for xb, yb in dataloader:
        loss = loss_fn(model(xb), yb)
        loss.backward()  # BLAME
        optimizer.zero_grad()  # BLAME
        optimizer.step()  # BLAME
    return loss.item()


adam = torch.optim.Adam(model.parameters(), lr=0.01)

for _t in range(10):
    last = train(loader, model, nn.CrossEntropyLoss(), adam)

print(f"loss: {last:>7f}")
