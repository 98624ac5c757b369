import torch
from torch.autograd import Variable

torch.manual_seed(1)
readings = [-1.0, -0.5, 0.0, 0.5, 1.0]
degrees = [1.8 * r + 3.2 for r in readings]
w = Variable(torch.Tensor([1.0]), requires_grad=True)
b = Variable(torch.Tensor([0.0]), requires_grad=True)

for _epoch in range(15):
    for x, y in zip(readings, degrees, strict=True):
        error = (x * w + b - y) ** 2
        error.backward()  # BLAME
        w.data -= 0.1 * w.grad.data  # BLAME
        b.data -= 0.1 * b.grad.data  # BLAME

print("w", round(w.item(), 2), "b", round(b.item(), 2))
