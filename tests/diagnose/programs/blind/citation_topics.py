import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(47)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc1 = nn.Linear(8, 12)
        self.fc2 = nn.Linear(12, 4)

    def forward(self, x):
        x = F.dropout(F.relu(self.fc1(x)), p=0.6)  # BLAME
        return F.log_softmax(self.fc2(x), dim=1)


papers = torch.randn(200, 8)
topic = papers[:, :4].argmax(1)
model = Net()
optimizer = torch.optim.Adam(model.parameters(), lr=0.03)

for _epoch in range(50):
    model.train()
    optimizer.zero_grad()
    F.nll_loss(model(papers[:140]), topic[:140]).backward()
    optimizer.step()
model.eval()
pred = model(papers[140:]).max(1)[1]  # BLAME

print(f"{pred.eq(topic[140:]).sum().item() / 60:.2f}")
