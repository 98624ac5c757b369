import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

torch.manual_seed(8)
calls = torch.randn(320, 8)
species = (calls @ torch.randn(8, 4)).argmax(1)
loader = DataLoader(TensorDataset(calls, species), batch_size=16, shuffle=True)
net = nn.Sequential(nn.Linear(8, 16), nn.Tanh(), nn.Linear(16, 4))
optimizer = torch.optim.SGD(net.parameters(), lr=0.1, momentum=0.9)
scheduler = torch.optim.lr_scheduler.StepLR(optimizer, step_size=3, gamma=0.1)  # BLAME

for _epoch in range(7):
    running = 0.0
    for inputs, labels in loader:
        optimizer.zero_grad()
        loss = F.cross_entropy(net(inputs), labels)
        loss.backward()
        optimizer.step()
        scheduler.step()  # BLAME
        running += loss.item()

print(f"last epoch {running / len(loader):.3f}")
