import torch
from torch import nn

torch.manual_seed(12)
digits = torch.randint(0, 10, (200,))
scans = torch.randn(10, 16)[digits] + 0.5 * torch.randn(200, 16)
model = nn.Sequential(nn.Linear(16, 24), nn.ReLU(), nn.Linear(24, 10), nn.Softmax(dim=1))  # BLAME
criterion = nn.CrossEntropyLoss()  # BLAME
optimizer = torch.optim.SGD(model.parameters(), lr=0.2)

for _epoch in range(60):
    outputs = model(scans)  # BLAME
    loss = criterion(outputs, digits)  # BLAME
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()

print(f"loss {loss.item():.3f} acc {(outputs.argmax(1) == digits).float().mean():.2f}")
