import torch
import torch.nn as nn

torch.manual_seed(85)
policy = nn.Sequential(nn.Linear(3, 3), nn.Softmax(dim=-1))
value = nn.Linear(3, 1)
opt = torch.optim.Adam([*policy.parameters(), *value.parameters()], lr=0.05)

for _episode in range(15):
    losses = []
    for _ in range(8):
        state = torch.randn(3)
        choice = torch.distributions.Categorical(policy(state))
        action = choice.sample()
        advantage = state[action] - value(state)[0]
        losses.append(-choice.log_prob(action) * advantage.detach() + advantage**2)
    opt.zero_grad()
    loss = torch.stack(losses).mean()
    loss.backward()
    opt.step()

print(f"{loss.item():.3f}")
