"""A probability goes where a raw score is expected, and sigmoid is applied to it again."""

from tinytorch.diagnose.rule import Case, Rule, behind, made_at
from tinytorch.diagnose.rules.softmax_twice import CARRIED
from tinytorch.observe.watch.records import Backward, Call


class SigmoidTwice(Rule):
    kind, lesson = "sigmoid-twice", 17

    def on_sampled_backward(self, backward: Backward) -> None:
        # Sigmoids may follow each other inside a network. Only one that feeds the loss is of concern.
        for loss in backward.calls:
            if loss.name not in (
                "binary_cross_entropy_with_logits",
                "binary_cross_entropy",
                "log",
                "mse_loss",
            ):
                continue
            second = (
                loss if loss.name.endswith("logits") or not loss.inputs else _before_epsilon(loss.inputs[0])
            )
            if second.requires_grad and second.inputs and (second is loss) == loss.name.endswith("logits"):
                first = behind(second.inputs[0], CARRIED)
                if first.name in ("sigmoid", "softmax") and (second is loss or second.name == "sigmoid"):
                    self.report(
                        Case(
                            second.place,
                            [made_at(first) or first.place],
                            f"{second.name} was given the output of {first.name}, and applies sigmoid to"
                            " that.",
                            "Every probability then lies between 0.50 and 0.73, so the model can never"
                            " say no.",
                            f"Remove the first {first.name}, so that the raw scores get here.",
                            first.place,
                        )
                    )


def _before_epsilon(call: Call) -> Call:
    call = behind(call, CARRIED)
    return behind(call.inputs[0], CARRIED) if call.name == "add" and len(call.inputs) == 1 else call
