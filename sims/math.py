"""Maths for games and bots that gives the same bits on every machine, and runs in SIMD lanes.

The C library's functions differ in their last bits between platforms. These are built from + - * / and sqrt in
float32, and are good to a few parts in ten million. In compiled code, `math.sin` and its like mean these.
"""

from sims.float32 import elementary
from sims.float32.elementary import copysign, pi, sqrt
from sims.float32.rewrite import portable

__all__ = [
    "acos", "asin", "atan", "atan2", "ceil", "clamp", "copysign", "cos", "degrees", "dist", "exp", "fabs", "floor",
    "hypot", "isfinite", "isinf", "isnan", "log", "log2", "log10", "pi", "pow", "radians", "sigmoid", "sign", "sin",
    "sqrt", "tan", "tanh", "trunc",
]  # fmt: skip

acos = portable(elementary.acos)
asin = portable(elementary.asin)
atan = portable(elementary.atan)
atan2 = portable(elementary.atan2)
ceil = portable(elementary.ceil)
clamp = portable(elementary.clamp)
cos = portable(elementary.cos)
degrees = portable(elementary.degrees)
dist = portable(elementary.dist)
exp = portable(elementary.exp)
fabs = portable(elementary.fabs)
floor = portable(elementary.floor)
hypot = portable(elementary.hypot)
isfinite = portable(elementary.isfinite)
isinf = portable(elementary.isinf)
isnan = portable(elementary.isnan)
log = portable(elementary.log)
log10 = portable(elementary.log10)
log2 = portable(elementary.log2)
pow = portable(elementary.pow)
radians = portable(elementary.radians)
sigmoid = portable(elementary.sigmoid)
sign = portable(elementary.sign)
sin = portable(elementary.sin)
tan = portable(elementary.tan)
tanh = portable(elementary.tanh)
trunc = portable(elementary.trunc)
