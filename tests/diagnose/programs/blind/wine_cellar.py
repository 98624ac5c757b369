import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(6)


class Trainer:
    def __init__(self, model):
        self.model = model
        self.opt = torch.optim.AdamW(model.parameters(), lr=0.02)  # BLAME
        self.schedule = torch.optim.lr_scheduler.StepLR(self.opt, 30, 0.5)

    def fit(self, x, y, epochs):
        for _ in range(epochs):
            self.opt.zero_grad()  # BLAME
            loss = F.cross_entropy(self.model(x), y)
            loss.backward()  # BLAME
            self.schedule.step()  # BLAME
        return loss.item()


chemistry = torch.randn(90, 5)
grape = chemistry[:, :3].argmax(1)

print(f"{Trainer(nn.Linear(5, 3)).fit(chemistry, grape, 50):.3f}")
