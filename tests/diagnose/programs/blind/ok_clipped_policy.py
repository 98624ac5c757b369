import torch
from torch import nn

torch.manual_seed(86)
actor = nn.Linear(4, 3)
opt = torch.optim.Adam(actor.parameters(), lr=0.03)

for _rollout in range(12):
    states = torch.randn(48, 4)
    with torch.no_grad():
        old = torch.distributions.Categorical(logits=actor(states))
        actions = old.sample()
        old_logp = old.log_prob(actions)
    reward = (actions == states[:, :3].argmax(1)).float()
    advantage = reward - reward.mean()
    for _ in range(4):
        ratio = (torch.distributions.Categorical(logits=actor(states)).log_prob(actions) - old_logp).exp()
        loss = -torch.min(ratio * advantage, ratio.clamp(0.8, 1.2) * advantage).mean()
        opt.zero_grad()
        loss.backward()
        opt.step()

print(f"{reward.mean():.2f}")
