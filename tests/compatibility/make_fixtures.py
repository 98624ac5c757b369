"""Store one of everything, as a release would have for its users. Run it once, on that release's code:

python tests/compatibility/make_fixtures.py tests/compatibility/stored-VERSION
"""

import pickle
import sys
import types
from pathlib import Path

import tinytorch as torch
from tinytorch import nn


def models():
    torch.manual_seed(0)
    images = [nn.Conv2d(1, 2, 3), nn.BatchNorm2d(2), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten()]
    return {
        "cnn": nn.Sequential(*images, nn.Dropout(), nn.Linear(8, 3)).eval(),
        "attention": nn.MultiheadAttention(4, 2).eval(),
        "encoder": nn.TransformerEncoder(nn.TransformerEncoderLayer(4, 2, 8, batch_first=True), 1).eval(),
        "lstm": nn.LSTM(4, 3, bidirectional=True),
    }


def results():
    x, layer = torch.tensor([[1.0, 5.0], [7.0, 2.0]]), nn.Linear(1, 1)
    return {
        "pairs": [x.max(1), x.min(1), x.median(1), x.sort(1), x.topk(1)],
        "keys": layer.load_state_dict({"weight": torch.ones(1, 1), "extra": x}, strict=False),
        "packed": nn.utils.rnn.pack_sequence([x[0], x[1, :1]]),
    }


def training():
    torch.manual_seed(0)
    layer = nn.Linear(2, 1)
    layer.register_forward_pre_hook(max)  # any function that a pickle can name
    optimizer = torch.optim.Adam(layer.parameters())
    layer.forward(torch.ones(2)).backward()
    optimizer.step()
    data = torch.utils.data.TensorDataset(torch.arange(4.0))
    return {
        "layer": layer,
        "scheduler": torch.optim.lr_scheduler.StepLR(optimizer, 1),
        "loader": torch.utils.data.DataLoader(torch.utils.data.Subset(data, [0, 2]), 2),
        "generator": torch.Generator().manual_seed(3),
    }


def tensors():
    grid = torch.arange(6.0).view(2, 3)
    noted = nn.Parameter(torch.ones(2))
    noted.note = "kept"
    return {
        "tensors": [grid, grid.t(), grid[1, 1:], noted, torch.tensor([True]), torch.eye(2).to_sparse()],
        "descriptions": [torch.float16, torch.bool, torch.device("cpu"), grid.shape, torch.strided],
        "storage": grid.untyped_storage(),
        "picture": torch.viz.tensor(x=grid),
    }


def names(place=torch, path="torch"):
    """Every public function and class, and every method of a tensor, by its public name."""
    found = {}
    for name in getattr(place, "__all__", None) or list(vars(place)):
        value = getattr(place, name)
        if isinstance(value, types.ModuleType):
            found |= names(value, f"{path}.{name}")
        elif isinstance(value, types.FunctionType | type) and not name.startswith("_"):
            found[f"{path}.{name}"] = value
    return found | (names(torch.Tensor, "torch.Tensor") if place is torch else {})


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    for make in (models, results, training, tensors, names):
        (folder / f"{make.__name__}.pkl").write_bytes(pickle.dumps(make()))
        if make is not tensors:  # a checkpoint holds no sparse tensor
            torch.save(make(), folder / f"{make.__name__}.pth")
