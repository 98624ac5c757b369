import torch

torch.manual_seed(98)
answers = torch.randn(20, 2) @ torch.randn(2, 8)
answers[torch.rand(20, 8) < 0.3] = float("nan")
known = ~answers.isnan()
people = torch.randn(20, 2, requires_grad=True)
questions = torch.randn(2, 8, requires_grad=True)
opt = torch.optim.Adam([people, questions], lr=0.1)

for _ in range(60):
    loss = ((people @ questions - answers)[known] ** 2).mean()
    opt.zero_grad()
    loss.backward()
    opt.step()

print(f"{loss.item():.3f}")
