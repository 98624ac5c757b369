"""One file for each kind of silent bug. `docs/diagnose-rules.md` shows a bad and a good example of each."""

from tinytorch.diagnose.rule import Rule
from tinytorch.diagnose.rules.batch_first import BatchFirst
from tinytorch.diagnose.rules.cut_graph import CutGraph
from tinytorch.diagnose.rules.divergence import Divergence
from tinytorch.diagnose.rules.dropout_ignores_mode import DropoutIgnoresMode
from tinytorch.diagnose.rules.equal_units import EqualUnits
from tinytorch.diagnose.rules.eval_in_train_mode import EvalInTrainMode
from tinytorch.diagnose.rules.first_nan import FirstNan
from tinytorch.diagnose.rules.kept_graphs import KeptGraphs
from tinytorch.diagnose.rules.layer_in_forward import LayerInForward
from tinytorch.diagnose.rules.live_snapshot import LiveSnapshot
from tinytorch.diagnose.rules.never_zeroed import NeverZeroed
from tinytorch.diagnose.rules.nll_needs_log import NllNeedsLog
from tinytorch.diagnose.rules.no_step import NoStep
from tinytorch.diagnose.rules.out_of_reach import OutOfReach
from tinytorch.diagnose.rules.outer_broadcast import OuterBroadcast
from tinytorch.diagnose.rules.overwritten_saved import OverwrittenSaved
from tinytorch.diagnose.rules.overwritten_weights import OverwrittenWeights
from tinytorch.diagnose.rules.rate_vanished import RateVanished
from tinytorch.diagnose.rules.sigmoid_twice import SigmoidTwice
from tinytorch.diagnose.rules.softmax_over_batch import SoftmaxOverBatch
from tinytorch.diagnose.rules.softmax_twice import SoftmaxTwice
from tinytorch.diagnose.rules.stale_optimizer import StaleOptimizer
from tinytorch.diagnose.rules.train_in_eval_mode import TrainInEvalMode
from tinytorch.diagnose.rules.unregistered_layers import UnregisteredLayers
from tinytorch.diagnose.rules.view_for_permute import ViewForPermute
from tinytorch.diagnose.rules.zeroed_before_step import ZeroedBeforeStep

# A cause comes before what may follow from it.
RULES: list[type[Rule]] = [
    NeverZeroed,
    ZeroedBeforeStep,
    StaleOptimizer,
    LayerInForward,
    UnregisteredLayers,
    CutGraph,
    NoStep,
    RateVanished,
    KeptGraphs,
    SoftmaxTwice,
    SigmoidTwice,
    NllNeedsLog,
    SoftmaxOverBatch,
    OuterBroadcast,
    OutOfReach,
    OverwrittenWeights,
    OverwrittenSaved,
    LiveSnapshot,
    EqualUnits,
    EvalInTrainMode,
    DropoutIgnoresMode,
    TrainInEvalMode,
    BatchFirst,
    ViewForPermute,
    Divergence,
    FirstNan,
]
