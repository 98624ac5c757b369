"""A module keeps layers where `parameters()` does not look, so they get gradients and no updates."""

from functools import partial

from tinytorch.diagnose.rule import Case, Rule, listed
from tinytorch.observe.watch.records import Backward, Leaf


class UnregisteredLayers(Rule):
    kind, lesson = "unregistered-layers", 21

    def on_sampled_backward(self, backward: Backward) -> None:
        hidden: dict[str, list[Leaf]] = {}
        for leaf in backward.leaves:
            if leaf.stray and not leaf.made_in_forward:
                hidden.setdefault(leaf.name.partition("[")[0], []).append(leaf)
        for attribute, leaves in hidden.items():
            self.suspect(leaves[0].made_at, partial(self._verdict, attribute, leaves, backward.leaves))

    def _verdict(self, attribute: str, leaves: list[Leaf], reached: list[Leaf]) -> Case | None:
        if leaves[0].passes < 3 or any(leaf.writes or leaf.optimizers or leaf.is_loaded for leaf in leaves):
            return None
        trained = next((leaf for leaf in reached if leaf.updates), None)
        if trained is None:
            return None
        holder = leaves[0].stray
        is_layer = leaves[0].is_registered or not leaves[0].name.endswith("]")
        if holder == "Tensor":
            problem, fix = "is a plain tensor", "Wrap it in nn.Parameter(...), after any .to(...)."
        else:
            kind = ("Module" if is_layer else "Parameter") + ("Dict" if "dict" in holder.lower() else "List")
            problem, fix = f"is a plain {holder}", f"Wrap it in nn.{kind}(...)."
        return Case(
            leaves[0].made_at,
            [trained.optimizers[-1].made_at if trained.optimizers else trained.updated_by],
            f"`{attribute}` {problem}, so parameters() leaves it out.",
            f"Backward reached {listed(leaves)} {leaves[0].passes} times, and no update did.",
            fix,
        )
