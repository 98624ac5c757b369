import torch

torch.manual_seed(100)
x = torch.randn(40, 3)
time = torch.exp(-x[:, 0] + 0.3 * torch.randn(40))
at_risk = time[None, :] >= time[:, None]
beta = torch.zeros(3, requires_grad=True)
opt = torch.optim.SGD([beta], lr=0.5)

for _ in range(30):
    risk = x @ beta
    loss = (torch.logsumexp(risk + at_risk.float().log(), dim=1) - risk).mean()
    opt.zero_grad()
    loss.backward()
    opt.step()

print(f"{loss.item():.3f}")
