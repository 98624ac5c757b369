import torch
from torch import nn

torch.manual_seed(16)
letters = torch.randint(0, 9, (90, 5))
language = letters[:, 0] % 3


class Classifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(9, 4)
        self.fc = nn.Linear(20, 3)

    def forward(self, word):
        return self.fc(self.embed(word).flatten(1))  # BLAME


model = Classifier()
criterion = nn.NLLLoss()  # BLAME
optimizer = torch.optim.SGD(model.parameters(), lr=0.2)

for _i in range(50):
    model.zero_grad()
    loss = criterion(model(letters), language)  # BLAME
    loss.backward()
    optimizer.step()

print(f"{loss.item():.3f}")
