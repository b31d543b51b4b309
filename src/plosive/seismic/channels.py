"""What a channel's code says about it, after the FDSN Source Identifiers.

A code such as `HHZ` names the band, the source and the orientation.
"""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

# High-gain seismometer, geophone, low-gain seismometer and accelerometer, the most sensitive first.
# A source that is not stated, as in SEISAN's `S Z`, is a station's ordinary seismometer.
_RANKS, _UNSTATED_RANK = {"H": 0, "P": 1, "L": 3, "N": 4}, 2
# Tilt, calibration, pressure, test point, magnetic field, humidity, rotation, temperature, mass
# position, current, electric potential, rain, strain, tide, bolometer, volume strain and wind.
_OTHER_SOURCES = "ACDEFIJKMOQRSTUVW"
_BANDS = "JFGDCESHBMLVUWRPTQIAO"
# Japanese networks name directions, and may number their sensors.
_DIRECTION = re.compile(r"(UD|NS|EW)\d?")


def codes(channel: str) -> tuple[str, str, str, str]:
    """The network, station, location and channel code of `NET.STA.LOC.CHA`."""
    network, rest = channel.split(".", 1)
    station, location, code = rest.rsplit(".", 2)
    return network, station, location, code


def station_of(channel: str) -> str:
    """`NET.STA`, which all instruments of a station share."""
    return ".".join(codes(channel)[:2])


def is_ground_motion(channel: str) -> bool:
    """Old networks have codes of their own, so only a known other source is ruled out."""
    source = _source(channel)
    return not source or source not in _OTHER_SOURCES


def preference(channel: str) -> tuple[int, bool, str]:
    """Sorts the channels of a station: by kind of instrument, and the vertical one first."""
    code, source = codes(channel)[3].upper(), _source(channel)
    # SEISAN calls an accelerometer `A Z`.
    kind = _RANKS.get("N" if code.startswith("A ") else source, _UNSTATED_RANK)
    vertical = code.endswith("Z") or code.startswith("UD") or code in ("U", "V")
    return kind, not vertical, channel


def matches(channel: str, patterns: Sequence[str]) -> bool:
    """Whether a pattern fits the code, as `HH?` does, or with dots the whole name: `*.VDB.*`."""
    return any(
        fnmatchcase((channel if "." in pattern else codes(channel)[3]).upper(), pattern.upper())
        for pattern in patterns
    )


def _source(channel: str) -> str:
    """The source code, or nothing if the channel is not named as FDSN defines."""
    code = codes(channel)[3].upper()
    standard = len(code) == 3 and code[0] in _BANDS and not _DIRECTION.fullmatch(code)
    return code[1] if standard else ""
