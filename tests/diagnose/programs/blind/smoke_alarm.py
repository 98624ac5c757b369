import torch
import torch.nn as nn

torch.manual_seed(23)
air = torch.randn(110, 3)
fire = (air[:, 0] > 0).float()
net = nn.Sequential(nn.Linear(3, 1), nn.Sigmoid())
opt = torch.optim.Adam(net.parameters(), lr=0.1)

for _ in range(40):
    loss = nn.BCELoss()(net(air), fire.unsqueeze(1))
    opt.zero_grad()
    loss.backward()
    opt.step()
alarm = (net(air) > 0.5).float()  # BLAME
accuracy = (alarm == fire).float().mean()  # BLAME

print(f"accuracy {accuracy:.2f}")
