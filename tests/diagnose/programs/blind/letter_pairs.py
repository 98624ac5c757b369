import torch
import torch.nn.functional as F

torch.manual_seed(13)
text = (torch.arange(161) * 5 % 12).long()
xs, ys = text[:-1].view(16, 10), text[1:].view(16, 10)
W = torch.randn(12, 12, requires_grad=True)

for _k in range(50):
    logits = W[xs]
    counts = logits.exp()  # BLAME
    probs = counts / counts.sum(-1, keepdim=True)  # BLAME
    loss = F.cross_entropy(probs.view(-1, 12), ys.view(-1))  # BLAME
    W.grad = None
    loss.backward()
    W.data += -5 * W.grad

print(round(loss.item(), 3))
