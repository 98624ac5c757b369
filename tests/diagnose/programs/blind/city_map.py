import torch

torch.manual_seed(55)
true = torch.randn(9, 2)
miles = (true[:, None] - true[None]).norm(dim=-1)
places = torch.randn(9, 2, requires_grad=True)
opt = torch.optim.Adam([places], lr=0.1)

for _ in range(50):
    squared = ((places[:, None] - places[None]) ** 2).sum(-1)
    distance = squared.sqrt()  # BLAME
    stress = ((distance - miles) ** 2).mean()
    opt.zero_grad()
    stress.backward()  # BLAME
    opt.step()

print(f"{stress.item():.3f}")
