import torch
import torch.nn.functional as F

torch.manual_seed(17)
samples = torch.randn(120, 6)
kind = samples[:, :5].argmax(dim=1)
w = (0.1 * torch.randn(6, 5)).requires_grad_()
b = torch.zeros(5, requires_grad=True)


def model(xb):
    return F.softmax(xb @ w + b, dim=-1)  # BLAME


opt = torch.optim.SGD([w, b], lr=0.3)

for _epoch in range(10):
    for start in range(0, 120, 30):
        loss = F.nll_loss(model(samples[start : start + 30]), kind[start : start + 30])  # BLAME
        loss.backward()
        opt.step()
        opt.zero_grad()

print(f"{loss.item():.3f} {(model(samples).argmax(1) == kind).float().mean():.2f}")
