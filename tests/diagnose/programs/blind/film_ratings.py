import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(27)


class Recommender(nn.Module):
    def __init__(self, counts):
        super().__init__()
        tables = {name: nn.Embedding(n, 2) for name, n in counts.items()}  # BLAME
        self.tables = tables  # BLAME
        self.head = nn.Linear(4, 1)

    def forward(self, batch):
        parts = [self.tables[name](ids) for name, ids in batch.items()]  # BLAME
        return self.head(torch.cat(parts, dim=1)).squeeze(1)


batch = {"user": torch.randint(0, 15, (150,)), "film": torch.randint(0, 20, (150,))}
rating = torch.randn(15)[batch["user"]] + torch.randn(20)[batch["film"]]
model = Recommender({"user": 15, "film": 20})
optimizer = torch.optim.Adam(model.parameters(), lr=0.05)  # BLAME

for _epoch in range(60):
    loss = F.mse_loss(model(batch), rating)
    model.zero_grad()
    loss.backward()
    optimizer.step()

print(f"{loss.item():.3f}")
