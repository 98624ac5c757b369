import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(37)
patients = torch.randn(120, 5)
pressure = patients @ torch.tensor([[3.0], [-2.0], [0.0], [-4.0], [1.0]])
model = nn.Linear(5, 1)
opt = torch.optim.SGD(model.parameters(), lr=0.1)

for _ in range(50):
    opt.zero_grad()
    F.mse_loss(model(patients[:90]), pressure[:90]).backward()
    opt.step()
importance = model.weight.data[0]  # BLAME
importance.abs_()  # BLAME

print("strongest factor", importance.argmax().item())

with torch.no_grad():
    print(f"test error {F.mse_loss(model(patients[90:]), pressure[90:]).item():.3f}")
