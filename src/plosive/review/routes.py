"""What the page can ask of the server."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from plosive._errors import PlosiveError
from plosive.marks.lessons import MIN_TOKENS
from plosive.review.corpus import Corpus
from plosive.review.cues import cue_spans
from plosive.review.excerpts import Sounds, tiers_between
from plosive.review.measuring import Measuring
from plosive.review.messages import MALFORMED, parse_sync, parse_undone, recording_json, token_json
from plosive.review.recording import Change, Recording
from plosive.review.tasks import Tasks

_PAGE = Path(__file__).with_name("page")
# Not from `mimetypes`, which on Windows may call JavaScript plain text.
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_RATES = ("16000", "48000")
_LONGEST_EXCERPT = 30
_MOST_BYTES = 4 << 20

Parsed = TypeVar("Parsed")


class Routes:
    """The routes of one review. The page names a recording by number, and never by path.

    Args:
        corpus: The recordings and their TextGrids.
        measuring: Learns, measures again and makes the table.
        problems: Messages about the inputs that were left out, to show on the page.
    """

    def __init__(self, corpus: Corpus, measuring: Measuring, problems: Sequence[str] = ()) -> None:
        self._corpus = corpus
        self._measuring = measuring
        self._problems = problems
        self._sounds = Sounds(corpus)
        self._tasks = Tasks(
            {
                "learn": measuring.learn,
                "remeasure": measuring.remeasure,
                "table": measuring.tabulate,
            }
        )
        self._files = {path.name: path for path in _PAGE.iterdir() if path.suffix in _MEDIA_TYPES}

    def app(self) -> Starlette:
        """The ASGI application."""
        routes = [
            Route("/", self._file),
            Route("/{name}", self._file),
            Route("/api/corpus", self._whole_corpus),
            Route("/api/sync", self._sync, methods=["POST"]),
            Route("/api/undone", self._undone, methods=["POST"]),
            Route("/api/samples/{recording:int}", self._samples),
            Route("/api/tiers/{recording:int}", self._tiers),
            Route("/api/cues/{recording:int}/{number:int}", self._cues),
            Route("/api/tasks/{name}", self._start_task, methods=["POST"]),
            Route("/api/table", self._table),
        ]
        return Starlette(routes=routes, exception_handlers={PlosiveError: _explain})

    def close(self) -> None:
        """Close the recordings that are open."""
        self._sounds.close()

    def _file(self, request: Request) -> Response:
        if (path := self._files.get(request.path_params.get("name", "index.html"))) is None:
            raise HTTPException(404)
        return Response(path.read_bytes(), media_type=_MEDIA_TYPES[path.suffix])

    def _whole_corpus(self, request: Request) -> Response:
        recordings, status = self._corpus.recordings, self._status()
        return _json(
            **status,
            tokens=[token_json(own, number) for own in recordings for number in list(own.stops)],
            recordings=[recording_json(recording) for recording in recordings],
            folder=str(self._corpus.folder),
            hasCues=self._corpus.options.cues,
            fewestToLearn=MIN_TOKENS,
        )

    async def _sync(self, request: Request) -> Response:
        since, changes = await self._parsed(request, parse_sync)
        return await run_in_threadpool(self._save_and_report, since, changes)

    def _save_and_report(self, since: int, changes: Mapping[int, Sequence[Change]]) -> Response:
        corpus = self._corpus
        if not changes:  # A save must not wait for a look at every file.
            corpus.refresh()
        refused = [
            {"recording": index, "number": change.number, "aspect": change.aspect, "message": cause}
            for index, own in changes.items()
            for change, cause in corpus.decide(corpus.recordings[index], own)
        ]
        status = self._status()
        asked = ((index, change.number) for index, own in changes.items() for change in own)
        keys = dict.fromkeys([*corpus.changed_since(since), *asked])
        tokens = [token_json(corpus.recordings[index], number) for index, number in keys]
        return _json(**status, tokens=tokens, refused=refused)

    async def _undone(self, request: Request) -> Response:
        restore, keys = await self._parsed(request, parse_undone)
        corpus = self._corpus
        for index, number in keys:
            await run_in_threadpool(
                corpus.settle_undone, corpus.recordings[index], number, restore=restore
            )
        return _json()

    async def _parsed(self, request: Request, parse: Callable[[Any, int], Parsed]) -> Parsed:
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > _MOST_BYTES:
                raise HTTPException(413)
        try:
            return parse(json.loads(body), len(self._corpus.recordings))
        except MALFORMED as error:
            raise HTTPException(400, "The changes are malformed.") from error

    def _status(self) -> dict[str, Any]:
        """Taken before the stops are read, so that a change in between is sent again, not lost."""
        recordings = self._corpus.recordings
        # A task that is seen to be done has made all its changes, and so has a write.
        tasks = {name: asdict(status) for name, status in self._tasks.statuses.items()}
        unwritten = [recording for recording in recordings if recording.unwritten]
        stuck = [recording.write_problem for recording in unwritten if recording.write_problem]
        unreadable = [recording.read_problem for recording in recordings if recording.read_problem]
        problems = [*self._problems, *stuck, *unreadable, *self._sounds.problems.copy().values()]
        return {
            "tasks": tasks,
            "learned": self._measuring.learned,
            "revision": self._corpus.revision,
            "isWriting": bool(unwritten),
            "stuck": next(iter(stuck), None),
            "undone": [
                {"recording": recording.index, "number": number}
                for recording in recordings
                if recording.undone
                for number in sorted({number for number, _ in recording.undone.copy()})
            ],
            "editions": {own.index: own.edition for own in recordings if own.edition},
            "problems": list(dict.fromkeys(problems)),
        }

    def _samples(self, request: Request) -> Response:
        if (rate := request.query_params.get("rate")) not in _RATES:
            raise HTTPException(400, f"The rate must be {' or '.join(_RATES)}.")
        samples = self._sounds.samples(self._recording(request), *_span(request), int(rate))
        return Response(samples.astype("<f4").tobytes(), media_type="application/octet-stream")

    def _tiers(self, request: Request) -> Response:
        return _json(tiers=tiers_between(self._recording(request).grid, *_span(request)))

    def _cues(self, request: Request) -> Response:
        recording = self._recording(request)
        if (stop := recording.stops.get(request.path_params["number"])) is None:
            raise HTTPException(404)
        with self._sounds.opened(recording) as audio:
            return _json(spans=cue_spans(stop, audio))

    def _start_task(self, request: Request) -> Response:
        if (name := request.path_params["name"]) not in self._tasks.statuses:
            raise HTTPException(404)
        return _json(run=self._tasks.start(name))

    def _table(self, request: Request) -> Response:
        if self._measuring.table is None:
            raise HTTPException(404)
        return Response(self._measuring.table, media_type="text/csv")

    def _recording(self, request: Request) -> Recording:
        index: int = request.path_params["recording"]
        if index >= len(self._corpus.recordings):
            raise HTTPException(404)
        return self._corpus.recordings[index]


def _span(request: Request) -> tuple[float, float]:
    try:
        start, end = (float(request.query_params[name]) for name in ("start", "end"))
        if 0 <= start <= end < min(start + _LONGEST_EXCERPT, 1e9):
            return start, end
    except (KeyError, ValueError):
        pass
    raise HTTPException(400, f"An excerpt needs a start and an end, within {_LONGEST_EXCERPT} s.")


def _json(**fields: object) -> Response:
    # As ASCII, a file name that is not valid Unicode can still be sent.
    return Response(json.dumps(fields, separators=(",", ":")), media_type="application/json")


def _explain(request: Request, error: Exception) -> Response:
    return PlainTextResponse(str(error).encode(errors="backslashreplace"), status_code=409)
