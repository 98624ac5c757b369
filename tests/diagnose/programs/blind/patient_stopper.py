import io

import torch
import torch.nn as nn
import torch.nn.functional as F

torch.manual_seed(39)


class EarlyStopping:
    def __init__(self, patience):
        self.patience, self.waited, self.best, self.weights = patience, 0, 1e9, None

    def __call__(self, score, model):
        self.waited += 1
        if score < self.best:
            self.best, self.waited = score, 0
            self.weights = model.state_dict().copy()  # BLAME
        return self.waited > self.patience


x = torch.randn(70, 20)
y = x[:, :1] + torch.randn(70, 1)
net = nn.Linear(20, 1)
opt = torch.optim.Adam(net.parameters(), lr=0.03)
stopper = EarlyStopping(30)

for _epoch in range(100):
    opt.zero_grad()
    F.mse_loss(net(x[:22]), y[:22]).backward()
    opt.step()
    if stopper(F.mse_loss(net(x[22:]), y[22:]).item(), net):
        break
file = io.BytesIO()
torch.save(stopper.weights, file)  # BLAME
file.seek(0)
shipped = nn.Linear(20, 1)
shipped.load_state_dict(torch.load(file))  # BLAME

print(f"best {stopper.best:.2f}, shipped {F.mse_loss(shipped(x[22:]), y[22:]).item():.2f}")
