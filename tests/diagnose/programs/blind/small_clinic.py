import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(38)
x = torch.randn(90, 12)
y = (x[:, 0] + torch.randn(90) > 0).long()
model = nn.Sequential(nn.Linear(12, 32), nn.ReLU(), nn.Linear(32, 2))
opt = torch.optim.Adam(model.parameters(), lr=0.01)


def validate():
    with torch.no_grad():
        return F.cross_entropy(model(x[40:]), y[40:]).item()


best = float("inf")

for _epoch in range(60):
    opt.zero_grad()
    F.cross_entropy(model(x[:40]), y[:40]).backward()
    opt.step()
    if validate() < best:
        best = validate()
        best_state = model.state_dict()  # BLAME
model.load_state_dict(best_state)  # BLAME

print(f"best {best:.3f}, restored {validate():.3f}")
