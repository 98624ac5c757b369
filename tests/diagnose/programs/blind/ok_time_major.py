import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(81)
embed, lstm, head = nn.Embedding(6, 5), nn.LSTM(5, 8), nn.Linear(8, 6)
opt = torch.optim.Adam([p for m in (embed, lstm, head) for p in m.parameters()], lr=0.05)

for _ in range(25):
    tokens = torch.randint(0, 6, (7, 12))
    out, _ = lstm(embed(tokens))
    opt.zero_grad()
    loss = F.cross_entropy(head(out[1:]).view(-1, 6), tokens[:-1].reshape(-1))
    loss.backward()
    opt.step()

print(f"{loss.item():.3f}")
