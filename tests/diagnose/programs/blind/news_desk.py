import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

torch.manual_seed(18)
articles = torch.randn(160, 10)
desk = (articles[:, :4] + torch.tensor([2.0, 0, 0, 0])).argmax(1)
model = nn.Sequential(nn.Linear(10, 4), nn.LogSoftmax(dim=0))  # BLAME
loss_function = nn.NLLLoss()
optimizer = torch.optim.Adam(model.parameters(), lr=0.05)

for _epoch in range(10):
    for x, y in DataLoader(TensorDataset(articles, desk), batch_size=32):
        optimizer.zero_grad()
        loss = loss_function(model(x), y)  # BLAME
        loss.backward()
        optimizer.step()

print(f"{loss.item():.3f} {(model(articles).argmax(1) == desk).float().mean():.2f}")
