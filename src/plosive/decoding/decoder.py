"""The decoder: the best path through a grammar (Viterbi 1967), in a beam and in flat memory."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from plosive._types import Array
from plosive.decoding.grammar import START, Grammar

# The states in play are chosen anew after this many frames. They are those within the beam of the
# best, and so many further on as speech can reach meanwhile.
_CHUNK, _BEAM, _AHEAD = 100, 250.0, 200
# Being early or late costs no more than this a frame, so that no path is ever impossible.
_MOST_FOR_TIME = 30.0


@dataclass
class _Chunk:
    """The search over some frames, among the states from `low` on.

    `totals[t + 1]` holds the score of the best path into each state at frame `t`, and `entered[t]`
    whether that path has just arrived. `states` is the path that was last traced.
    """

    low: int
    totals: Array
    entered: Array
    states: Array | None = None


class Decoder:
    """Takes the scores of a recording block by block, and gives their states some blocks later.

    The later it decides, the longer a doubt can wait to be settled by what follows.
    """

    def __init__(self, grammar: Grammar) -> None:
        self._grammar = grammar
        self._blocks: deque[tuple[Array, list[_Chunk]]] = deque()
        # The last frame that was decided, and its state.
        self._frame, self._state = 0, START
        self._restart()

    def push(self, scores: Array) -> None:
        """Add the `(frames, columns)` of the next block."""
        chunks = [self._search(scores[t : t + _CHUNK]) for t in range(0, len(scores), _CHUNK)]
        self._blocks.append((scores, chunks))

    def pop(self, *, ended: bool) -> Array:
        """Decide the state of each frame of the oldest block. If `ended`, no more will come."""
        if self._trace(ended) != self._state:
            # The path that now is best left the one that was decided, so search again from that.
            blocks, self._blocks = self._blocks, deque()
            self._restart()
            for scores, _ in blocks:
                self.push(scores)
            self._trace(ended)
        _, chunks = self._blocks.popleft()
        states = np.concatenate([chunk.states for chunk in chunks if chunk.states is not None])
        self._frame, self._state = self._frame + len(states), int(states[-1])
        return states

    def totals(self) -> Array:
        """The score of the best path so far into each state, against that of the best of all."""
        totals = np.full(len(self._grammar.columns), -np.inf)
        totals[self._low :][: len(self._totals)] = self._totals - self._totals.max()
        return totals

    def _restart(self) -> None:
        self._now, self._low, self._totals = self._frame, self._state, np.zeros(1, np.float32)

    def _search(self, scores: Array) -> _Chunk:
        grammar, frames = self._grammar, len(scores)
        alive = np.flatnonzero(self._totals > self._totals.max() - _BEAM)
        low, high = grammar.around(self._low + alive[0], self._low + alive[-1] + _AHEAD)
        totals = np.full((frames + 1, high - low), -np.inf, np.float32)
        totals[0, self._low + alive - low] = self._totals[alive] - self._totals.max()

        firsts = grammar.first_arcs[low:high]
        arcs = slice(firsts[0], grammar.first_arcs[high])
        sources = grammar.sources[arcs] - low
        inside = (sources >= 0) & (sources < high - low)
        gains = np.where(inside, -grammar.costs[arcs], -np.inf).astype(np.float32)
        sources, firsts = (sources * inside).astype(np.intp), (firsts - firsts[0]).astype(np.intp)

        holding = scores.take(grammar.columns[low:high], axis=1)
        entering = scores.take(grammar.entries[low:high], axis=1)
        holding -= grammar.tolls[low:high]
        if grammar.firmness:
            times = np.arange(self._now, self._now + frames, dtype=np.float32)[:, None]
            earliest, latest = grammar.windows[:, low:high]
            outside = np.maximum(earliest - times, times - latest)
            holding -= (grammar.firmness * outside).clip(0, _MOST_FOR_TIME)

        # All the time goes here, on the overhead of each call.
        best, maximum = np.maximum.reduceat, np.maximum
        for before, after, enter, hold in zip(totals, totals[1:], entering, holding, strict=False):
            arrivals = before.take(sources)
            arrivals += gains
            enter += best(arrivals, firsts)
            maximum(enter, before, out=after)
            after += hold

        self._now, self._low, self._totals = self._now + frames, low, totals[-1]
        return _Chunk(low, totals, entering > totals[:-1])

    def _trace(self, ended: bool) -> int:
        """Follow the best path back through all the blocks, to the state that it came from."""
        endings = self._grammar.endings[self._low :][: len(self._totals)]
        state = self._low + int((self._totals - endings * ended).argmax())
        for chunk in reversed([chunk for _, chunks in self._blocks for chunk in chunks]):
            if chunk.states is not None and chunk.states[-1] == state:
                return self._state  # From here back, the path is the one that was traced before.
            chunk.states = np.empty(len(chunk.entered), np.intp)
            state = self._trace_chunk(chunk, chunk.states, state)
        return state

    def _trace_chunk(self, chunk: _Chunk, states: Array, state: int) -> int:
        grammar, width, end = self._grammar, chunk.totals.shape[1], len(states)
        while end:
            arrival = chunk.entered[:end, state - chunk.low].tobytes().rfind(1)
            states[max(arrival, 0) : end] = state
            if arrival < 0:
                break
            arcs = slice(*grammar.first_arcs[state : state + 2].tolist())
            before, sources = chunk.totals[arrival], grammar.sources[arcs].tolist()
            if sources[1:]:
                _, state = max(
                    (before.item(source - chunk.low) - cost, source)
                    for source, cost in zip(sources, grammar.costs[arcs].tolist(), strict=True)
                    if 0 <= source - chunk.low < width
                )
            else:
                (state,) = sources
            end = arrival
        return state
