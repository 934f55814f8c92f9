"""The logistic function on `Lanes`, within 2e-7 of the exact one."""

import math
from typing import Any

from engine.network.kernels.compilation import subkernel
from engine.network.kernels.lanes import from_exponent, truncated

_LOG2_E = math.log2(math.e)
_LIMIT = 40.0  # saturating at 2⁻⁴⁰ keeps products of activities clear of denormal numbers
_BIAS = 127.0  # of a float32's exponent


@subkernel
def logistic(net: Any) -> Any:
    """Return 1 / (1 + exp(−net)) for each lane. The exponential is 2^whole × 2^fraction."""
    power = min(max(net * -_LOG2_E, -_LIMIT), _LIMIT)
    exponent = truncated(power + (_BIAS + 0.5))
    x = power - (exponent - _BIAS)
    # Chebyshev interpolant of 2^x between −½ and ½.
    tail = 0.055503571 + x * (0.0096760319 + x * 0.0013390863)
    fraction = 1.0 + x * (0.69314719 + x * (0.24022107 + x * tail))
    return 1.0 / (1.0 + fraction * from_exponent(exponent))
