import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset

torch.manual_seed(20)


class Cars(Dataset):
    def __init__(self):
        self.specs = torch.randn(96, 4)
        self.price = 2 * self.specs[:, 0] - self.specs[:, 1]

    def __len__(self):
        return len(self.price)

    def __getitem__(self, i):
        return self.specs[i], self.price[i]  # BLAME


model = nn.Sequential(nn.Linear(4, 8), nn.ReLU(), nn.Linear(8, 1))
criterion = nn.L1Loss()
optimizer = torch.optim.Adam(model.parameters(), lr=0.03)

for _epoch in range(12):
    for x, y in DataLoader(Cars(), batch_size=24, shuffle=True):
        loss = criterion(model(x), y)  # BLAME
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()

print(f"{loss.item():.3f}")
