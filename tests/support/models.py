"""Networks to look at. Each function takes a library, and returns a model, its inputs and a loss function."""


def _classes(torch, count, classes):
    labels = torch.arange(count) % classes
    return lambda output: torch.nn.functional.cross_entropy(output, labels)


def mlp(torch):
    nn = torch.nn
    model = nn.Sequential(nn.Linear(20, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 10))
    return model, [torch.randn(32, 20)], _classes(torch, 32, 10)


def cnn(torch):
    nn = torch.nn
    model = nn.Sequential(
        *(nn.Conv2d(1, 8, 3, padding=1), nn.BatchNorm2d(8), nn.ReLU(inplace=True), nn.MaxPool2d(2)),
        *(nn.Conv2d(8, 16, 3, padding=1), nn.BatchNorm2d(16), nn.ReLU(inplace=True), nn.MaxPool2d(2)),
        *(nn.Flatten(), nn.Dropout(0.2), nn.Linear(16 * 7 * 7, 10)),
    )
    return model, [torch.randn(16, 1, 28, 28)], _classes(torch, 16, 10)


def gru(torch, steps=60, whole=True):
    nn = torch.nn

    class Reader(nn.Module):
        def __init__(self):
            super().__init__()
            self.embed = nn.Embedding(50, 16)
            self.gru = nn.GRU(16, 32, batch_first=True) if whole else nn.GRUCell(16, 32)
            self.head = nn.Linear(32, 5)

        def forward(self, words):
            vectors, state = self.embed(words), None
            if whole:
                return self.head(self.gru(vectors)[0][:, -1])
            for at in range(steps):
                state = self.gru(vectors[:, at], state)
            return self.head(state)

    return Reader(), [torch.randint(50, (8, steps))], _classes(torch, 8, 5)


def gru_cell(torch, steps=60):
    return gru(torch, steps, whole=False)


def transformer(torch, layers=6):
    nn = torch.nn

    class Classifier(nn.Module):
        def __init__(self):
            super().__init__()
            self.embed = nn.Embedding(100, 64)
            self.positions = nn.Parameter(torch.randn(16, 64) * 0.02)
            block = nn.TransformerEncoderLayer(64, 4, 128, batch_first=True)
            self.encoder = nn.TransformerEncoder(block, layers)
            self.head = nn.Linear(64, 4)

        def forward(self, words):
            return self.head(self.encoder(self.embed(words) + self.positions).mean(1))

    return Classifier(), [torch.randint(100, (8, 16))], _classes(torch, 8, 4)


def deep(torch, activation="Sigmoid", layers=20, std=None):
    nn = torch.nn
    parts = [part for _ in range(layers) for part in (nn.Linear(32, 32), getattr(nn, activation)())]
    for linear in parts[::2] if std else ():
        nn.init.normal_(linear.weight, std=std)
    return nn.Sequential(*parts, nn.Linear(32, 4)), [torch.randn(32, 32)], _classes(torch, 32, 4)


def odd(torch):
    """Tied weights, a module called twice, a residual, frozen and unused parts, two inputs and a dict."""
    nn = torch.nn

    class Odd(nn.Module):
        def __init__(self):
            super().__init__()
            self.embed, self.frozen = nn.Embedding(30, 12), nn.Linear(12, 12).requires_grad_(False)
            self.shared, self.spare = nn.Linear(12, 12), nn.Linear(3, 3)
            self.lstm, self.head = nn.LSTM(12, 12), nn.Linear(12, 30, bias=False)
            self.head.weight = self.embed.weight

        def forward(self, words, extra):
            x = self.frozen(self.embed(words)) + extra
            x = x + self.shared(torch.tanh(self.shared(x).relu_()))
            x, (last, _) = self.lstm(x)
            return {"scores": self.head(x), "state": last}

    inputs = [torch.randint(30, (7, 4)), torch.randn(7, 4, 12)]
    return Odd(), inputs, lambda output: output["scores"].logsumexp(-1).mean() + output["state"].sum()
