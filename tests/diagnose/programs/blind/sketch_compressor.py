import torch
import torch.nn as nn

torch.manual_seed(25)
pixels = torch.sigmoid(torch.randn(80, 3) @ torch.randn(3, 16)).view(80, 1, 4, 4)
images = (pixels - 0.5) / 0.5  # BLAME
encode = nn.Sequential(nn.Flatten(), nn.Linear(16, 4))
decode = nn.Sequential(nn.Linear(4, 16), nn.Sigmoid())  # BLAME
optimizer = torch.optim.Adam([*encode.parameters(), *decode.parameters()], lr=0.03)
distance = nn.MSELoss()

for _epoch in range(80):
    rebuilt = decode(encode(images)).view(-1, 1, 4, 4)  # BLAME
    loss = distance(rebuilt, images)  # BLAME
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()

print(f"{loss.item():.4f}")
