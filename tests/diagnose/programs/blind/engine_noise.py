import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(43)
faulty = torch.arange(120) % 2
sound = torch.randn(120, 5) + 2 * faulty[:, None]
net = nn.Sequential(nn.Linear(5, 8), nn.BatchNorm1d(8), nn.ReLU(), nn.Linear(8, 2))  # BLAME
opt = torch.optim.SGD(net.parameters(), lr=0.2)

for _ in range(40):
    opt.zero_grad()
    F.cross_entropy(net(sound[:80]), faulty[:80]).backward()
    opt.step()


@torch.inference_mode()  # BLAME
def accuracy_per_class(x, y):
    scores = []
    for c in (0, 1):
        guess = net(x[y == c]).argmax(1)  # BLAME
        scores.append(round((guess == c).float().mean().item(), 2))
    return scores


print(accuracy_per_class(sound[80:], faulty[80:]))  # BLAME
