import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(32)


class Beat(nn.Module):
    def __init__(self):
        super().__init__()
        self.gru = nn.GRU(1, 6, batch_first=True)  # BLAME
        self.fc = nn.Linear(6, 2)

    def forward(self, x):
        _, hidden = self.gru(x)  # BLAME
        last = torch.tensor(hidden.tolist())[0]  # BLAME
        return self.fc(last)  # BLAME


traces = torch.randn(40, 5, 1)
irregular = (traces[:, 0, 0] > 0).long()
model = Beat()
opt = torch.optim.Adam(model.parameters(), lr=0.05)

for _ in range(35):
    loss = F.cross_entropy(model(traces), irregular)
    opt.zero_grad()
    loss.backward()
    opt.step()

print(f"{loss.item():.3f}")
