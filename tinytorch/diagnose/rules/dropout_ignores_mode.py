"""Dropout goes on dropping after `model.eval()`, because the model's mode never reaches it."""

from tinytorch.diagnose.rule import Case, made_at
from tinytorch.diagnose.rules.scores import NoisyScores
from tinytorch.observe.watch.records import Call, Layer


class DropoutIgnoresMode(NoisyScores):
    kind, lesson = "dropout-ignores-mode", 19

    def concerns(self, noise: Call, model: Layer) -> bool:
        # A member of the model that is training was switched back on by hand.
        layer = noise.layer
        is_out_of_reach = layer is not None and (not layer.is_training or not layer.is_member)
        return not model.is_training and noise.name != "batch_norm" and is_out_of_reach

    def case(self, noise: Call, model: Layer, score: Call) -> Case:
        share = noise.option(1, "p", 0.5)
        if noise.name.endswith("attention"):
            share, fix = noise.option(4, "dropout_p"), "Pass dropout_p=0 unless self.training is true."
        elif noise.layer and noise.layer.is_built_in:
            fix = (
                "Make the Dropout once, in __init__, as an attribute of the module or inside an"
                " nn.ModuleList."
            )
        else:
            fix = "Pass training=self.training, or use an nn.Dropout that is made in __init__."
        return Case(
            noise.place,
            [model.place, made_at(noise)],
            "this dropout stays on after model.eval().",
            f"It zeroed about {share:.0%} of its values while the model was being scored.",
            fix,
        )
