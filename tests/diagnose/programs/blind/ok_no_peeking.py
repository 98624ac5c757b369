import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(83)


class Attention(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.qkv, self.out = nn.Embedding(6, 8), nn.Linear(8, 24), nn.Linear(8, 6)
        self.register_buffer("mask", torch.full((4, 4), float("-inf")).triu(1))

    def forward(self, tokens):
        h = self.embed(tokens)
        q, k, v = (t.view(-1, 4, 2, 4).transpose(1, 2) for t in self.qkv(h).chunk(3, -1))
        weights = (q @ k.transpose(-2, -1) / 2 + self.mask).softmax(-1)
        return self.out(h + (weights @ v).transpose(1, 2).reshape(-1, 4, 8))


model = Attention()
opt = torch.optim.AdamW(model.parameters(), lr=0.03)

for _ in range(25):
    text = (torch.randint(0, 6, (8, 1)) + torch.arange(5)) % 6
    opt.zero_grad()
    loss = F.cross_entropy(model(text[:, :-1]).permute(0, 2, 1), text[:, 1:])
    loss.backward()
    opt.step()

with torch.no_grad():
    logits = model(text[:, :-1])[:, -1]
    logits[logits < logits.topk(2).values[:, -1:]] = -float("inf")

print(torch.multinomial(logits.softmax(-1), 1).flatten().tolist())
