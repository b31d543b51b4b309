"""The decoder: the best path through a grammar (Viterbi 1967), in a beam and in flat memory."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from plosive._types import Array
from plosive.decoding.grammar import START, Grammar

# The states in play are chosen anew after this many frames. They are those within the beam of the
# best, and at first so many further on.
_CHUNK, _BEAM, _AHEAD = 150, 250.0, 200
# Being early or late costs no more than this a frame, so that no path is ever impossible.
_MOST_FOR_TIME = 30.0


class _Band:
    """The states from `low` up to `high`, and the arcs among them, numbered from zero."""

    def __init__(self, grammar: Grammar, low: int, high: int) -> None:
        self.low, self.high = low, high
        arcs = slice(grammar.first_arcs[low], grammar.first_arcs[high])
        self.firsts = grammar.first_arcs[low : high + 1] - arcs.start
        sources = grammar.sources[arcs].astype(np.intp) - low
        inside = (sources >= 0) & (sources < high - low)
        self.sources = sources * inside
        self.gains = np.where(inside, -grammar.costs[arcs], -np.inf)


@dataclass
class _Chunk:
    """The search over some frames.

    `totals[t + 1]` holds the score of the best path into each state at frame `t`, and `entered`
    says, state by state, whether that path has just arrived. `states` is the path last traced.
    """

    band: _Band
    totals: Array
    entered: bytes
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
        self._band = _Band(grammar, START, START + 1)
        self._ahead = _AHEAD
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
        low, high = grammar.around(self._low + alive[0], self._low + alive[-1], self._ahead)
        totals = np.full((frames + 1, high - low), -np.inf, np.float32)
        totals[0, self._low + alive - low] = self._totals[alive] - self._totals.max()

        if (low, high) != (self._band.low, self._band.high):
            self._band = _Band(grammar, low, high)
        sources, gains, firsts = self._band.sources, self._band.gains, self._band.firsts[:-1]

        holding = scores.take(grammar.columns[low:high], axis=1)
        entering = scores.take(grammar.entries[low:high], axis=1)
        holding -= grammar.tolls[low:high]
        if grammar.firmness:
            times = np.arange(self._now, self._now + frames, dtype=np.float32)[:, None]
            earliest, latest = grammar.windows[:, low:high]
            outside = np.maximum(earliest - times, times - latest)
            holding -= (grammar.firmness * outside).clip(0, _MOST_FOR_TIME)

        # All the time goes here, on the overhead of each call.
        best, add, maximum = np.maximum.reduceat, np.add, np.maximum
        before, arrivals = totals[0], np.empty_like(gains)
        for after, enter, hold in zip(totals[1:], entering, holding, strict=True):
            add(best(add(before[sources], gains, arrivals), firsts), enter, enter)
            before = add(maximum(enter, before), hold, after)

        if high < len(grammar.columns) and low + totals[-1].argmax() > high - _AHEAD // 2:
            # This grammar has more states a second than were allowed for.
            self._ahead *= 2
            return self._search(scores)
        self._now, self._low, self._totals = self._now + frames, low, totals[-1]
        return _Chunk(self._band, totals, (entering > totals[:-1]).T.tobytes())

    def _trace(self, ended: bool) -> int:
        """Follow the best path back through all the blocks, to the state that it came from."""
        endings = self._grammar.endings[self._low :][: len(self._totals)]
        state = self._low + int((self._totals - endings * ended).argmax())
        for chunk in reversed([chunk for _, chunks in self._blocks for chunk in chunks]):
            if chunk.states is not None and chunk.states[-1] == state:
                return self._state  # From here back, the path is the one that was traced before.
            chunk.states, state = _trace_chunk(chunk, state)
        return state


def _trace_chunk(chunk: _Chunk, state: int) -> tuple[Array, int]:
    """The states of the path that ends in `state`, and the one that it came from."""
    band, frames = chunk.band, len(chunk.totals) - 1
    state, end, states, lengths = state - band.low, frames, [], []
    while end:
        arrival = chunk.entered.rfind(1, state * frames, state * frames + end) - state * frames
        states.append(state)
        lengths.append(end - max(arrival, 0))
        if arrival < 0:
            break
        first, last = band.firsts.item(state), band.firsts.item(state + 1)
        if last - first > 1:
            arrivals = chunk.totals[arrival][band.sources[first:last]] + band.gains[first:last]
            first += int(arrivals.argmax())
        state, end = band.sources.item(first), arrival
    return np.repeat(states, lengths)[::-1] + band.low, state + band.low
