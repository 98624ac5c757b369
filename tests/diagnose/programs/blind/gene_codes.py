import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(2)
genes = torch.randn(96, 2) @ torch.randn(2, 10)
encoder = nn.Sequential(nn.Linear(10, 8), nn.ReLU(), nn.Linear(8, 2))
decoder = nn.Linear(2, 10)
enc_opt = torch.optim.SGD(encoder.parameters(), lr=0.1)
dec_opt = torch.optim.SGD(decoder.parameters(), lr=0.05)


def train_step(batch):
    dec_opt.zero_grad()  # BLAME
    loss = F.mse_loss(decoder(encoder(batch)), batch)
    loss.backward()  # BLAME
    enc_opt.step()  # BLAME
    dec_opt.step()
    return loss.item()


history = [train_step(genes) for _ in range(100)]

print(f"{history[0]:.3f} -> {history[-1]:.3f}")
