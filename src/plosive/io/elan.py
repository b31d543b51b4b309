"""ELAN annotation documents (.eaf)."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise, takewhile
from os.path import splitext
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from plosive._errors import PlosiveError
from plosive.io.tiers import Mark, Tier, in_order, loosely

_Span = tuple[float, float]


def parse_elan(data: bytes, source: str, recording: Path | None = None) -> list[Tier]:
    """Every tier as intervals, on the clock of `recording`.

    Subdivisions with no times share their parent's span evenly.
    """
    try:
        document = ElementTree.fromstring(data, ElementTree.XMLParser(target=_NoEntities()))
        if document.tag != "ANNOTATION_DOCUMENT":
            raise ValueError("it is another kind of XML")
        origins = _origins(document, recording)
        if recording is not None and len(set(origins)) > 1:
            raise PlosiveError(
                f"{source}: links recordings with different offsets, and their names do not tell "
                f"which is {recording.name}; link it in ELAN under that name"
            )
        return _read_tiers(document, origins[0] if origins else 0)
    except PlosiveError:
        raise
    except KeyError as error:
        raise PlosiveError(f"{source}: damaged ELAN file: {error} is missing") from error
    except (ElementTree.ParseError, ValueError, LookupError, OverflowError) as error:
        raise PlosiveError(f"{source}: not a readable ELAN file: {error}") from error


class _NoEntities(ElementTree.TreeBuilder):
    def doctype(self, name: str, pubid: str, system: str) -> None:
        # ELAN writes none, and entities declared in one can swell past any limit on size.
        raise ValueError("it has a DOCTYPE")


def _read_tiers(document: Element, origin: int) -> list[Tier]:
    times = {
        slot.attrib["TIME_SLOT_ID"]: (int(slot.attrib["TIME_VALUE"]) + origin) / 1000
        for slot in document.iterfind("TIME_ORDER/TIME_SLOT[@TIME_VALUE]")
    }
    tiers = document.findall("TIER")
    spans: dict[str, _Span] = {}
    marks = {}
    for tier in _parents_first(tiers):
        spans |= _aligned_spans(tier, times)
        spans |= _referring_spans(tier, spans)
        marks[tier] = in_order(
            Mark(*spans[item.attrib["ANNOTATION_ID"]], item.findtext("ANNOTATION_VALUE", ""))
            for item in tier.iterfind("ANNOTATION/*")
        )
    return [Tier(tier.attrib["TIER_ID"], marks.get(tier, ())) for tier in tiers]


def _origins(document: Element, recording: Path | None) -> list[int]:
    """The millisecond at which ELAN's clock starts, in each linked file that may be `recording`.

    Its name decides, then its stem, as a converted copy keeps that, and then its folders. Failing
    those, audio comes before video.
    """
    *own_folders, own = map(loosely, recording.absolute().parts) if recording else [""]

    def likeness(item: Element) -> tuple[bool, bool, int, bool]:
        url = item.get("MEDIA_URL") or item.get("RELATIVE_MEDIA_URL", "")
        *folders, name = map(loosely, re.split(r"[/\\]", unquote(url)))
        has_stem = splitext(name)[0] == splitext(own)[0]  # noqa: PTH122
        pairs = zip(reversed(folders), reversed(own_folders), strict=False)
        shared = len(list(takewhile(lambda pair: has_stem and pair[0] == pair[1], pairs)))
        return name == own, has_stem, shared, item.get("MIME_TYPE", "").startswith("audio")

    media = document.findall("HEADER/MEDIA_DESCRIPTOR")
    best = max(map(likeness, media), default=None)
    return [int(item.get("TIME_ORIGIN", 0)) for item in media if likeness(item) == best]


def _parents_first(tiers: list[Element]) -> list[Element]:
    children = defaultdict(list)
    for tier in tiers:
        children[tier.get("PARENT_REF")].append(tier)
    ordered = children.pop(None, [])
    for tier in ordered:
        ordered += children.pop(tier.attrib["TIER_ID"], [])
    if children:
        raise KeyError(next(iter(children)))
    return ordered


def _aligned_spans(tier: Element, times: dict[str, float]) -> Iterator[tuple[str, _Span]]:
    """Also gives a time to each slot that has none, for dependent tiers to use."""
    items = [item.attrib for item in tier.iterfind("ANNOTATION/ALIGNABLE_ANNOTATION")]
    following = {item["TIME_SLOT_REF1"]: item["TIME_SLOT_REF2"] for item in items}
    for first in [slot for slot in following if slot in times]:
        chain = [first, following.pop(first)]
        while chain[-1] not in times:
            chain.append(following.pop(chain[-1]))
        edges = _divide((times[first], times[chain[-1]]), len(chain) - 1)
        times.update(zip(chain, edges, strict=True))
    for item in items:
        start, end = times[item["TIME_SLOT_REF1"]], times[item["TIME_SLOT_REF2"]]
        if end < start:
            raise ValueError(f"the annotation at {start} s ends before it starts")
        yield item["ANNOTATION_ID"], (start, end)


def _referring_spans(tier: Element, spans: dict[str, _Span]) -> Iterator[tuple[str, _Span]]:
    children = defaultdict(list)
    for item in tier.iterfind("ANNOTATION/REF_ANNOTATION"):
        children[item.attrib["ANNOTATION_REF"]].append(item.attrib)
    for parent, items in children.items():
        names = _chained(items)
        yield from zip(names, pairwise(_divide(spans[parent], len(names))), strict=True)


def _chained(items: list[dict[str, str]]) -> list[str]:
    """The ids of siblings in order. Each names the one before it, wherever that is in the file."""
    after = defaultdict(list)
    for item in items:
        after[item.get("PREVIOUS_ANNOTATION")].append(item["ANNOTATION_ID"])
    names = after.pop(None, [])
    for name in names:
        names += after.pop(name, [])
    return names + [name for strays in after.values() for name in strays]


def _divide(span: _Span, parts: int) -> list[float]:
    start, end = span
    return [*(start + (end - start) * i / parts for i in range(parts)), end]
