"""A model is scored while its Dropout or BatchNorm still behaves as in training."""

from tinytorch.diagnose.rule import Case
from tinytorch.diagnose.rules.scores import NoisyScores
from tinytorch.observe.watch.records import Call, Layer


class EvalInTrainMode(NoisyScores):
    kind, lesson = "eval-in-train-mode", 19

    def concerns(self, noise: Call, model: Layer) -> bool:
        return model.is_training

    def case(self, noise: Call, model: Layer, score: Call) -> Case:
        if noise.name == "batch_norm":
            evidence = (
                f"BatchNorm used the statistics of this batch of {noise.shape[0]}, and mixed them into its"
                " running averages."
            )
        else:
            share = (
                noise.option(4, "dropout_p")
                if noise.name.endswith("attention")
                else noise.option(1, "p", 0.5)
            )
            evidence = f"Dropout zeroed about {share:.0%} of its values, so the score is partly luck."
        return Case(
            model.place,
            [score.place],
            "the model is scored while it is still in training mode.",
            evidence,
            "Call model.eval() first, and model.train() before you train again. no_grad() does not change the"
            " mode.",
            model.model,
        )
