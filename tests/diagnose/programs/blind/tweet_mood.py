import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(29)


class Mood(nn.Module):
    def __init__(self, vocabulary):
        super().__init__()
        self.vocabulary = vocabulary
        self.fc = nn.Linear(6, 2)

    def forward(self, tokens):
        self.embedding = nn.Embedding(self.vocabulary, 6)  # BLAME
        return self.fc(self.embedding(tokens).mean(1))  # BLAME


happy = torch.randint(0, 2, (64,))
tweets = torch.randint(0, 10, (64, 5)) + 10 * happy[:, None]
model = Mood(20)
opt = torch.optim.SGD(model.parameters(), lr=0.5)  # BLAME

for _ in range(40):
    loss = F.cross_entropy(model(tweets), happy)
    opt.zero_grad()
    loss.backward()
    opt.step()

print(f"{loss.item():.3f}")
