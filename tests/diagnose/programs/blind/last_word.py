import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(50)
embed = nn.Embedding(5, 8)
layer = nn.TransformerEncoderLayer(8, 2, 16, dropout=0.0)  # BLAME
head = nn.Linear(8, 5)
place = nn.Parameter(torch.randn(4, 8))
opt = torch.optim.Adam([place, *embed.parameters(), *layer.parameters(), *head.parameters()], lr=0.02)

for _step in range(45):
    sentences = torch.randint(0, 5, (24, 4))
    encoded = layer(embed(sentences) + place)  # BLAME
    loss = F.cross_entropy(head(encoded[:, 0]), sentences[:, -1])
    opt.zero_grad()
    loss.backward()
    opt.step()

print(f"{loss.item():.3f}")
