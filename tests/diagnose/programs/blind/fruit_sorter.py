import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(22)
fruit = torch.randn(150, 5)
label = fruit[:, :3].argmax(1)
model = nn.Linear(5, 3)
optimizer = torch.optim.SGD(model.parameters(), lr=0.5)

for _epoch in range(50):
    optimizer.zero_grad()
    F.cross_entropy(model(fruit[:100]), label[:100]).backward()
    optimizer.step()


def test(data, target):
    model.eval()
    with torch.no_grad():
        pred = model(data).argmax(dim=1, keepdim=True)  # BLAME
        correct = pred.eq(target).sum().item()  # BLAME
    print(f"Accuracy: {correct}/{len(target)}")


test(fruit[100:], label[100:])
