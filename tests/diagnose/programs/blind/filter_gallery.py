import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(36)


def brightness(layer):
    image = layer.weight.detach()  # BLAME
    image -= image.min()  # BLAME
    image /= image.max()  # BLAME
    return image.mean().item()


patches = torch.randn(100, 9)
edge = patches @ (2 * torch.randn(9, 2))
model = nn.Linear(9, 2)
optimizer = torch.optim.SGD(model.parameters(), lr=0.2)

for _epoch in range(4):
    for _ in range(15):
        optimizer.zero_grad()
        loss = F.mse_loss(model(patches), edge)
        loss.backward()
        optimizer.step()
    print(f"loss {loss.item():.3f}, brightness {brightness(model):.2f}")  # BLAME

print(f"final {F.mse_loss(model(patches), edge).item():.3f}")
