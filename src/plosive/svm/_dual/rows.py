"""Compiled loops over rows of the kernel matrix: computing them, and adding them up.

BLAS would rearrange both factors for every product, and hand back a matrix that has left the
processor's cache before its exponentials are taken. Here the columns are rearranged once, into
panels, and six rows at a time are multiplied, finished and summed while they are at hand.
"""

import math
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from plosive._types import Array
from plosive.svm._dual.compiling import compiled
from plosive.svm._dual.lanes import (
    LANE_BYTES,
    add_to,
    aligned,
    at_most,
    filled,
    halved,
    if_above,
    lanes_in,
    load,
    padded,
    store,
)
from plosive.svm.machine import KERNELS, Kernel

# A kernel as compiled code takes it: its place in `KERNELS`, gamma, degree and coef0.
KernelCode: TypeAlias = tuple[int, float, int, float]
_POLY, _RBF, _SIGMOID = map(KERNELS.index, ("poly", "rbf", "sigmoid"))

# The sums of so many rows with a panel fill the registers.
GROUP = 6
# A strip of panels stays in the second cache, and its values for one group in the first.
STRIP_COLUMNS, _STRIP_BYTES = 512, 2**17
_PER_LN2 = 1 / math.log(2)


def empty_panels(columns: int, vectors: Array) -> Array:
    """Room for `pack`."""
    lanes = LANE_BYTES // vectors.itemsize
    return aligned((padded(columns) // lanes, vectors.shape[1] + 1, lanes), vectors.dtype)


@compiled
def pack(panels: Array, vectors: Array, norms: Array, points: Array) -> None:
    """Fill each panel with a vector in each lane, and their squared norms after the features."""
    lanes, features = lanes_in(panels), vectors.shape[1]
    for p in range(len(panels)):
        for lane in range(lanes):
            point = points[at_most(p * lanes + lane, len(points) - 1)]
            for k in range(features):
                panels[p, k, lane] = vectors[point, k]
            panels[p, features, lane] = norms[point]


@compiled
def fill_rows(
    rows: Array,
    slots: Array,
    first: int,
    vectors: Array,
    norms: Array,
    points: Array,
    panels: Array,
    kernel: KernelCode,
) -> None:
    """rows[slots, first:] = the kernel values of vectors[points] with the columns in `panels`."""
    kind, gamma, degree, coef0 = kernel
    lanes, features, last = lanes_in(rows), vectors.shape[1], len(points) - 1
    strip = at_most(_STRIP_BYTES // (LANE_BYTES * features) + 1, STRIP_COLUMNS // lanes)
    for start in range(0, len(panels), strip):
        stop = at_most(start + strip, len(panels))
        for a in range(0, len(points), GROUP):
            # A short group repeats its last row.
            b, c, d = at_most(a + 1, last), at_most(a + 2, last), at_most(a + 3, last)
            e, f = at_most(a + 4, last), at_most(a + 5, last)
            pa, pb, pc, pd, pe, pf = (
                points[a],
                points[b],
                points[c],
                points[d],
                points[e],
                points[f],
            )
            sa, sb, sc, sd, se, sf = slots[a], slots[b], slots[c], slots[d], slots[e], slots[f]
            for p in range(start, stop):
                ta = tb = tc = td = te = tf = filled(rows, 0)
                for k in range(features):
                    z = load(panels, (p, k, 0))
                    ta += vectors[pa, k] * z
                    tb += vectors[pb, k] * z
                    tc += vectors[pc, k] * z
                    td += vectors[pd, k] * z
                    te += vectors[pe, k] * z
                    tf += vectors[pf, k] * z
                column = first + p * lanes
                store(rows, (sa, column), ta)
                store(rows, (sb, column), tb)
                store(rows, (sc, column), tc)
                store(rows, (sd, column), td)
                store(rows, (se, column), te)
                store(rows, (sf, column), tf)

            for row in range(a, f + 1):
                slot, own = slots[row], norms[points[row]]
                for p in range(start, stop):
                    place = slot, first + p * lanes
                    value = load(rows, place)
                    if kind == _RBF:
                        squared_distance = own + load(panels, (p, features, 0)) - 2 * value
                        value = halved(gamma * _PER_LN2 * squared_distance)
                    elif kind == _SIGMOID:
                        x = gamma * value + coef0
                        decay = halved(2 * _PER_LN2 * x)
                        value = if_above(x, 0, 1 - decay, decay - 1) / (1 + decay)
                    elif kind == _POLY:
                        x, value = gamma * value + coef0, filled(rows, 1)
                        for _ in range(degree):
                            value *= x
                    store(rows, place, value)


@compiled
def add_rows(total: Array, rows: Array, slots: Array, first: int, weights: Array) -> None:
    """total += weights @ rows[slots, first:]. Beyond a group, the sum is in double precision."""
    last = len(slots) - 1
    for a in range(0, len(slots), GROUP):
        b, c, d = at_most(a + 1, last), at_most(a + 2, last), at_most(a + 3, last)
        e, f = at_most(a + 4, last), at_most(a + 5, last)
        sa, sb, sc, sd, se, sf = slots[a], slots[b], slots[c], slots[d], slots[e], slots[f]
        wa, wb, wc = weights[a], weights[b] * (b - a), weights[c] * (c - b)
        wd, we, wf = weights[d] * (d - c), weights[e] * (e - d), weights[f] * (f - e)
        for k in range(0, len(total), lanes_in(rows)):
            at = first + k
            some = wa * load(rows, (sa, at)) + wb * load(rows, (sb, at)) + wc * load(rows, (sc, at))
            more = wd * load(rows, (sd, at)) + we * load(rows, (se, at)) + wf * load(rows, (sf, at))
            add_to(total, k, some + more)


@compiled
def add_new_rows(
    total: Array,
    tile: Array,
    slots: Array,
    weights: Array,
    vectors: Array,
    norms: Array,
    points: Array,
    panels: Array,
    kernel: KernelCode,
) -> None:
    """`fill_rows` and `add_rows`, through a `tile` of one group by one strip, and its `slots`."""
    lanes, first = lanes_in(tile), np.int64(0)
    strip = at_most(_STRIP_BYTES // (LANE_BYTES * vectors.shape[1]) + 1, STRIP_COLUMNS // lanes)
    for start in range(0, len(panels), strip):
        columns, own = panels[start : start + strip], total[start * lanes : (start + strip) * lanes]
        for a in range(0, len(points), GROUP):
            group = points[a : a + GROUP]
            fill_rows(tile, slots, first, vectors, norms, group, columns, kernel)
            add_rows(own, tile, slots[: len(group)], first, weights[a:])


@compiled
def gather_rows(rows: Array, targets: Array, source: Array, slots: Array, columns: Array) -> None:
    """rows[targets] = source[slots][:, columns]. In ascending order, the two may share memory."""
    for a in range(len(slots)):
        target, slot = targets[a], slots[a]
        for k in range(len(columns)):
            rows[target, k] = source[slot, np.uint64(columns[k])]
        for k in range(len(columns), len(columns) + -len(columns) % lanes_in(rows)):
            rows[target, k] = 0


@compiled
def _exponentiate(values: Array, per_ln2: float) -> None:
    whole = len(values) - len(values) % lanes_in(values)
    for k in range(0, whole, lanes_in(values)):
        store(values, k, halved(load(values, k) * per_ln2))
    for k in range(whole, len(values)):
        values[k] = halved(values[k] * per_ln2)


@dataclass(frozen=True)
class CompiledKernel(Kernel):
    """A `Kernel` with the compiled exponential, for code that has loaded Numba anyway."""

    def finish(self, products: Array) -> Array:
        if self.name != "rbf":
            return super().finish(products)
        flat = products.reshape(-1)
        _exponentiate(flat, flat.dtype.type(_PER_LN2))
        return flat.reshape(products.shape)
