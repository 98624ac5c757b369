import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(14)


class Churn(nn.Module):
    def __init__(self):
        super().__init__()
        self.hidden = nn.Linear(7, 10)
        self.out = nn.Linear(10, 1)

    def forward(self, x):
        x = F.relu(self.hidden(x))
        return torch.sigmoid(self.out(x))  # BLAME


customers = torch.randn(150, 7)
left = (customers[:, 2] > 0.6).float()
model = Churn()
criterion = nn.BCEWithLogitsLoss()  # BLAME
optimizer = torch.optim.Adam(model.parameters(), lr=0.02)

for _epoch in range(50):
    optimizer.zero_grad()
    loss = criterion(model(customers).squeeze(1), left)  # BLAME
    loss.backward()
    optimizer.step()

print(f"{loss.item():.3f}")
