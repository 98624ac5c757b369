import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(82)
sentences = [torch.randint(0, 7, (n,)) for n in (3, 5, 4, 6)]
embed, gru, tag = nn.Embedding(7, 4), nn.GRU(4, 6), nn.Linear(6, 2)
model = nn.ModuleList([embed, gru, tag])
opt = torch.optim.SGD(model.parameters(), lr=0.5)

for _epoch in range(10):
    for words in sentences:
        out, _ = gru(embed(words).view(len(words), 1, -1))
        loss = F.nll_loss(F.log_softmax(tag(out.view(len(words), -1)), dim=1), words % 2)
        opt.zero_grad()
        loss.backward()
        opt.step()

print(f"{loss.item():.3f}")
