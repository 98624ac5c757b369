import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(52)
embedding, rnn, out = nn.Embedding(8, 5), nn.RNN(5, 8), nn.Linear(8, 2)
optimizer = torch.optim.Adam(nn.ModuleList([embedding, rnn, out]).parameters(), lr=0.03)

for _i in range(45):
    baskets = torch.randint(0, 8, (20, 6))
    has_milk = (baskets == 0).any(dim=1).long()
    embeds = embedding(baskets)
    _, hidden = rnn(embeds.view(6, len(baskets), -1))  # BLAME
    loss = F.cross_entropy(out(hidden[-1]), has_milk)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()

print(f"{loss.item():.3f}")
