"""Families of operations, by the names under which they are reported."""


def spelled(text: str) -> frozenset[str]:
    return frozenset(text.split())


RESHAPES = spelled("view reshape view_as reshape_as flatten unflatten ravel squeeze unsqueeze")
TRANSPOSES = spelled("t transpose permute movedim swapaxes")
PARTS = spelled("getitem select narrow split chunk unbind")
CUTS = spelled("detach data")
ALIASES = RESHAPES | TRANSPOSES | PARTS | CUTS  # their results may show the memory of their input
COPIES = spelled("to contiguous clone")
READS = spelled("item tolist numpy print save")  # their results are no tensors

ERRORS = spelled("mse_loss l1_loss smooth_l1_loss huber_loss")
LOSSES = ERRORS | spelled(
    "cross_entropy nll_loss binary_cross_entropy binary_cross_entropy_with_logits kl_div"
)
PRODUCTS = spelled(
    "linear matmul mm bmm mv addmm einsum conv1d conv2d conv3d conv_transpose1d conv_transpose2d"
)
DROPOUTS = spelled("dropout dropout1d dropout2d dropout3d")
MODAL = DROPOUTS | spelled("batch_norm scaled_dot_product_attention sequence_layer")  # train and eval differ
COPIERS = spelled("tensor new_tensor zeros_like ones_like rand_like randn_like full_like empty_like")
ACTIVATIONS = spelled("relu relu6 leaky_relu gelu silu elu selu mish tanh sigmoid softplus hardtanh")

# These can make a NaN or an inf of ordinary numbers. Any other operation can only overflow.
RISKY = LOSSES | spelled(
    "div rdiv reciprocal log log2 log10 log1p sqrt rsqrt pow rpow exp asin acos tan std var softmax"
    " log_softmax logsumexp mean prod remainder fmod atan2 atanh logit tensor as_tensor sequence_layer"
)
RISKY |= {f"{name}_" for name in RISKY}
STEEP = spelled("sqrt rsqrt pow asin acos")  # their slope can be infinite where their value is not

_OTHER_SPELLINGS = {
    "radd": "add", "rmul": "mul", "multiply": "mul", "subtract": "sub", "truediv": "div", "divide": "div",
    "true_divide": "div", "rtruediv": "rdiv", "iadd": "add_", "isub": "sub_", "imul": "mul_",
    "itruediv": "div_", "idiv": "div_", "setitem": "setitem_", "T": "t", "mT": "t", "concat": "cat",
    "split_method": "split", "array": "numpy", "repr": "print", "format": "print", "untyped_storage": "save",
    "arccos": "acos", "arcsin": "asin", "clip": "clamp", "clip_": "clamp_", "linalg_norm": "norm",
    "linalg_vector_norm": "norm", "log_sigmoid": "logsigmoid",
    **dict.fromkeys(spelled("float double half long int bool cpu cuda type type_as"), "to"),
}  # fmt: skip


def usual_name(name: str) -> str:
    if name in ("__float__", "__int__", "__bool__", "__index__"):
        return "item"
    name = name[2:-2] if name.startswith("__") else name
    return _OTHER_SPELLINGS.get(name, name)
