"""Problems of up to a few thousand variables, each solved without leaving compiled code.

One call takes many of them, since a hundred classes make 4,950 pairs.
"""

import numpy as np

from plosive._types import Array
from plosive.svm._dual.compiling import compiled
from plosive.svm._dual.gram import Gram, KernelGram
from plosive.svm._dual.lanes import aligned, at_most, filled, lanes_in, padded, store
from plosive.svm._dual.problem import Solution
from plosive.svm._dual.rows import (
    KernelCode,
    add_rows,
    empty_panels,
    fill_rows,
    gather_rows,
    pack,
)
from plosive.svm._dual.smo import BETA, RESIDUAL, RIDGE, Round, improve, working_set
from plosive.svm._threads import all_cores, slices

# The working set starts small, since an easy problem needs few rows of its kernel matrix.
_FIRST_SET, _LARGEST_SET = 32, 256
# Problems this small need most of their rows, so they share one matrix.
_TINY = 128
# Threads take this many variables at a time.
_VARIABLES_IN_A_PIECE = 5000
# Ctrl-C is heard between compiled calls.
_STEPS_IN_A_CALL = 2_000_000
_FROM_MATRIX = (-1, 0.0, 0, 0.0)


def solve_small(
    gram: Gram,
    solution: Solution,
    which: Array,
    dtype: type,
    tol: float,
    max_steps: Array,
    cache_size: float,
) -> None:
    """Go on with the problems `which` of `solution`, in place, until `tol` or their `max_steps`."""
    problem = solution.problem
    sizes = problem.sizes[which]
    largest, variables = int(sizes.max()), int(sizes.sum())
    shared = len(which) > 2 and largest <= _TINY and 8 * gram.rows**2 <= cache_size * 2**20
    if isinstance(gram, KernelGram) and not shared:
        kernel, (source, norms) = gram.code, gram.everything(dtype)
    else:
        kernel, norms = _FROM_MATRIX, np.empty(0, dtype)
        source = np.ascontiguousarray(gram.matrix(dtype))
    arrays = (problem.points, problem.target, problem.edges, solution.state, solution.steps)

    def solve(part: slice) -> None:
        left, width = which[part], padded(largest)
        memory = (
            Round.sized(largest, _LARGEST_SET, source.dtype),
            aligned((largest, width), source.dtype),
            empty_panels(largest if kernel[0] >= 0 else 0, source),
            np.empty(width),
            np.empty((5, largest), np.int64),
        )
        while len(left):
            done = _solve_each(left, *arrays, source, norms, kernel, *memory, tol, max_steps)
            left = left[done:]

    with all_cores(wanted=len(which) > 1 and variables > _VARIABLES_IN_A_PIECE) as spread:
        spread(solve, slices(len(which), _VARIABLES_IN_A_PIECE * len(which) // variables))


@compiled
def _solve_each(
    which: Array,
    all_points: Array,
    targets: Array,
    all_edges: Array,
    state: Array,
    steps: Array,
    source: Array,
    norms: Array,
    kernel: KernelCode,
    work: Round,
    rows: Array,
    all_panels: Array,
    all_fields: Array,
    lists: Array,
    tol: float,
    max_steps: Array,
) -> int:
    """Solve problems in order until the call's steps run out. Returns how many are done.

    `source` holds the training rows, or the whole kernel matrix if the kernel's kind is −1.
    `rows` receives each row of the problem's own matrix when it is first needed.
    """
    chosen, changes, lanes, first = work.chosen, work.changes, lanes_in(rows), np.int64(0)
    slot_of, slots, columns, missing, numbers = lists[0], lists[1], lists[2], lists[3], lists[4]
    for k in range(len(numbers)):
        numbers[k] = k
    allowance = _STEPS_IN_A_CALL
    for done in range(len(which)):
        p = which[done]
        edges = start, _, stop = all_edges[p, 0], all_edges[p, 1], all_edges[p, 2]
        # In regression, the second half of the points repeats the first.
        width = (stop - start + 1) // 2
        for k in range(start, start + width):
            if k + width == stop or all_points[k] != all_points[k + width]:
                width = stop - start
                break
        points, field = all_points[start : start + width], all_fields[: width + -width % lanes]
        panels = all_panels[: (width + lanes - 1) // lanes]
        pack(panels, source, norms, points)

        # The first pass of the loop takes the starting point for a change.
        count = used = np.int64(0)  # A plain 0 would compile what it is passed to twice.
        for k in range(start, stop):
            state[RESIDUAL, k] = targets[k] - state[RIDGE, k] * state[BETA, k]
            chosen[count], changes[count], slot_of[k - start] = k, state[BETA, k], -1
            count += state[BETA, k] != 0
        size = np.int64(2 * _FIRST_SET if stop - start <= 2 * _FIRST_SET else _FIRST_SET)
        violation, choosing = 0.0, True
        # Turns alternate between the rows of the variables that moved, and of those chosen next.
        while True:
            new = 0
            for a in range(count):
                k = chosen[a] - start
                columns[a] = column = k if k < width else k - width
                if slot_of[column] < 0:
                    slot_of[column], missing[new], new = used + new, points[column], new + 1
                slots[a] = slot_of[column]
            if kernel[0] < 0:
                gather_rows(rows, numbers[used:], source, missing[:new], points)
            else:
                fill_rows(rows, numbers[used:], first, source, norms, missing[:new], panels, kernel)
            used += new

            if choosing:
                for k in range(0, len(field), lanes_in(field)):
                    store(field, k, filled(field, 0))
                add_rows(field, rows, slots[:count], first, changes)
                for k in range(stop - start):
                    state[RESIDUAL, start + k] -= field[k if k < width else k - width]
                count, violation = working_set(state, edges, work, size, count)
                if not tol < violation < np.inf or steps[p] >= max_steps[p] or allowance < 0:
                    break
            else:
                gather_rows(work.K, numbers, rows, slots[:count], columns[:count])
                left = max_steps[p] - steps[p]
                count, taken = improve(state, edges, work, count, violation, tol, left)
                steps[p], allowance = steps[p] + taken, allowance - taken
                size = at_most(_FIRST_SET * (1 + 3 * count // (2 * _FIRST_SET)), _LARGEST_SET)
            choosing = not choosing
        if allowance < 0:
            return done
    return len(which)
