"""The ops that PyTorch's own decompositions turn into ones that have translations.

An op is not listed if PyTorch's kernel for it beats the lookups that it would become.
"""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch._decomp import get_decompositions

from .metadata import find_order
from .translations import TRANSLATIONS

aten = torch.ops.aten

DECOMPOSED = """
    addcdiv addcmul addr aminmax count_nonzero deg2rad frac heaviside isneginf isposinf lerp
    linalg_cross linalg_vector_norm logit logsumexp nan_to_num nansum norm rad2deg sinc std std_mean
    trace vdot xlogy

    celu elu glu hardshrink hardsigmoid hardswish leaky_relu log_sigmoid_forward mish _prelu_kernel
    silu softplus softshrink threshold

    elu_backward gelu_backward glu_backward hardsigmoid_backward hardswish_backward
    hardtanh_backward leaky_relu_backward log_sigmoid_backward logit_backward mish_backward
    _prelu_kernel_backward sigmoid_backward silu_backward softplus_backward tanh_backward
    threshold_backward _softmax_backward_data _log_softmax_backward_data native_dropout_backward

    native_batch_norm _native_batch_norm_legit _native_batch_norm_legit_functional
    _native_batch_norm_legit_no_training native_batch_norm_backward native_group_norm_backward
    native_layer_norm_backward _weight_norm_interface

    binary_cross_entropy_with_logits huber_loss huber_loss_backward mse_loss mse_loss_backward
    nll_loss_forward nll_loss_backward nll_loss2d_forward nll_loss2d_backward smooth_l1_loss
    smooth_l1_loss_backward soft_margin_loss soft_margin_loss_backward

    alias_copy diagonal_copy expand_copy squeeze_copy t_copy transpose_copy unsqueeze_copy view_copy
    diag_embed diagonal_backward embedding_dense_backward empty_like eye index_fill linspace
    new_empty new_empty_strided pixel_shuffle pixel_unshuffle channel_shuffle
    roll rot90 stack tril triu zero
""".split()


def _drop_out(x: Tensor, probability: float, is_training: bool | None) -> Any:
    """Draws the mask as PyTorch does, but without reading `x`, so that the draw cuts no part."""
    if is_training is False or probability == 1:
        return NotImplemented
    # PyTorch fills it in the order of its memory, but this op's result is row-major.
    blank = torch.empty_like(x, dtype=torch.bool)
    order = find_order(blank.stride())
    mask = aten.bernoulli.p(blank.permute(order), 1 - probability)
    mask = mask.permute([order.index(axis) for axis in range(x.ndim)])
    return x * mask * (1 / (1 - probability)), mask


def _restrict(decomposition: Callable[..., Any]) -> Callable[..., Any]:
    """Other devices keep their own kernels."""

    def decompose(*arguments: Any, **options: Any) -> Any:
        tensors = [x for x in torch.utils._pytree.tree_leaves(arguments) if isinstance(x, Tensor)]
        if any(x.device.type != "cpu" or x.layout != torch.strided for x in tensors):
            return NotImplemented
        return decomposition(*arguments, **options)

    return decompose


@functools.cache
def list_decompositions() -> dict[Any, Callable[..., Any]]:
    table = get_decompositions([getattr(aten, name) for name in DECOMPOSED])
    table[aten.native_dropout.default] = _drop_out
    return {op: _restrict(own) for op, own in table.items() if str(op) not in TRANSLATIONS}
