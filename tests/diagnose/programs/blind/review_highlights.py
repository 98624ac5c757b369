import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(19)


class Pooler(nn.Module):
    def __init__(self):
        super().__init__()
        self.score = nn.Linear(4, 1)
        self.head = nn.Linear(4, 1)

    def forward(self, words):
        weights = self.score(words).softmax(0)  # BLAME
        return self.head((weights * words).sum(1)).squeeze(-1)


reviews = torch.randn(48, 7, 4)
key = torch.randint(0, 7, (48,))
reviews[torch.arange(48), key, 0] += 5
stars = reviews[torch.arange(48), key, 1]
model = Pooler()
opt = torch.optim.Adam(model.parameters(), lr=0.05)

for _ in range(100):
    loss = F.mse_loss(model(reviews), stars)
    opt.zero_grad()
    loss.backward()
    opt.step()

print(f"{loss.item():.3f}")
