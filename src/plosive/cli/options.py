"""Options that mean the same in every command."""

import inspect
from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from plosive.io.results import FORMATS

_FORMAT_NAMES = ", ".join(format.name for format in FORMATS)


def _probability(value: float | None) -> float | None:
    if value is not None and not 0 < value < 1:
        raise BadParameter("must be a probability between 0 and 1, such as 0.5")
    return value


# Text and not Path, so that results name each file as it was typed.
Paths = Annotated[
    list[str], Argument(metavar="PATH...", help="Audio files, or folders to search in depth.")
]
Corpus = Annotated[
    list[str],
    Argument(metavar="CORPUS...", help="Folders, or files, of recordings that have label files."),
]
Events = Annotated[
    str | None,
    Option(
        "--events",
        metavar="A,B",
        help="stop (the default), vowel, nasal, fricative, approximant, voicing, sonorant, "
        "silence, manner, or all.",
    ),
]
Output = Annotated[
    Path | None,
    Option("--output", "-o", metavar="FILE", help="Write to this file, not to standard output."),
]
Format = Annotated[
    str | None,
    Option("--format", metavar="NAME", help="csv, jsonl or xlsx. By default, as --output ends."),
]
Model = Annotated[
    Path | None, Option("--model", metavar="FILE", help="A model of your own, from plosive train.")
]
Detector = Annotated[
    Path | None,
    Option("--detector", metavar="FILE", help="Find the bursts with a detector of your own."),
]
Threshold = Annotated[
    float | None,
    Option(
        "--threshold",
        metavar="P",
        callback=_probability,
        help="The least probability that counts. By default, the model's own.",
    ),
]
Channel = Annotated[
    int | None,
    Option("--channel", metavar="N", min=1, help="Use this channel, from 1, not a mix."),
]
Jobs = Annotated[
    int, Option("--jobs", metavar="N", min=0, help="Processes to use; 0 for as many cores as pay.")
]
Scheduler = Annotated[
    str | None,
    Option(
        "--scheduler",
        metavar="ADDRESS",
        help="Run on a Dask cluster whose workers see the same files.",
    ),
]
Seed = Annotated[
    int,
    Option(
        "--seed", metavar="N", min=0, max=2**32 - 1, help="The same seed gives the same result."
    ),
]
Force = Annotated[
    bool,
    Option(
        "--force", help="Replace an output that you made or edited. An input is never replaced."
    ),
]
Json = Annotated[bool, Option("--json", help="Print JSON, not a table.")]
Tier = Annotated[str | None, Option("--tier", metavar="NAME", help="The tier of labels to use.")]
Labels = Annotated[
    str | None,
    Option("--labels", metavar="A,B", help="The labels that count, with commas between."),
]
PhoneSet = Annotated[
    str | None,
    Option(
        "--phone-set",
        metavar="NAME",
        help="arpabet, ipa, sampa, x-sampa, disc or pinyin. By default, each tier's labels decide.",
    ),
]
Recipe = Annotated[
    str | None,
    Option(
        "--recipe",
        metavar="NAME",
        help="stop (the default), stop-1999, a span such as vowel or nasal, vot, or a TOML file.",
    ),
]
Partial = Annotated[
    bool, Option("--partial", help="Only some tokens are marked; unmarked speech may hold more.")
]
Annotations = Annotated[
    Path | None,
    Option("--annotations", metavar="DIR", help="Find label files here, not beside the audio."),
]
Metadata = Annotated[
    Path | None,
    Option("--metadata", metavar="TABLE", help="Add your own columns, joined by file or speaker."),
]
Remeasure = Annotated[
    bool,
    Option("--remeasure", help="Measure again the marks of ours that nobody has checked."),
]
Language = Annotated[
    str | None,
    Option(
        "--language",
        metavar="CODE",
        help="The language of the text, such as en or es. All but English need eSpeak NG.",
    ),
]
Dictionary = Annotated[
    Path | None,
    Option(
        "--dictionary",
        metavar="FILE",
        help="Pronunciations that come first: a word and its phones on each line.",
    ),
]
Transcript = Annotated[
    Path | None,
    Option(
        "--transcript",
        metavar="PATH",
        help="The text to align, or a folder of texts, if it does not lie beside the audio.",
    ),
]
Encoding = Annotated[
    str | None,
    Option(
        "--encoding",
        metavar="NAME",
        help="That of your text files, such as cp1251 or shift_jis, if they are not Unicode.",
    ),
]

# For commands that give each recording a result of its own. Text keeps a folder's final slash.
FileOrFolder = Annotated[
    str | None,
    Option(
        "--output",
        "-o",
        metavar="PATH",
        help="Write to this file, or to this folder/ with one file for each recording. "
        "A folder resumes where an earlier run stopped.",
    ),
]
AnyFormat = Annotated[
    str | None,
    Option(
        "--format",
        metavar="NAME",
        help=f"{_FORMAT_NAMES}. By default, the extension of --output.",
    ),
]

# The option for each field of `MeasureOptions`.
MEASURE_OPTIONS = {
    "tier": Annotated[
        str | None,
        Option(
            "--tier",
            metavar="NAME",
            help="Give exactly one row for each stop of this alignment, or each of its windows.",
        ),
    ],
    "labels": Labels,
    "phone_set": PhoneSet,
    "initial": Annotated[
        bool,
        Option("--initial", help="Every utterance starts with a stop. Give one row for each."),
    ],
    "words": Annotated[
        Path | None,
        Option(
            "--words",
            metavar="LIST",
            help="Name the utterances in order, from a text file or a table. Implies --initial.",
        ),
    ],
    "metadata": Metadata,
    "model": Model,
    "detector": Detector,
    "threshold": Threshold,
    "channel": Channel,
    "remeasure": Remeasure,
    "align": Annotated[
        bool,
        Option("--align", help="Align each recording with its text, and name every stop by it."),
    ],
    "language": Language,
    "dictionary": Dictionary,
    "transcript": Transcript,
    "carrier": Annotated[
        str | None,
        Option(
            "--carrier",
            metavar="PHRASE",
            help='The phrase around each word, such as "say _ again". * is any speech.',
        ),
    ],
    "any_order": Annotated[
        bool, Option("--any-order", help="The words of the list were read in any order.")
    ],
    "cues": Annotated[
        bool, Option("--cues", help="Add the other cues, such as pitch, formants and spectra.")
    ],
    "sounds": Annotated[
        str | None,
        Option("--sounds", metavar="A,B", help="stops (the default), affricates or fricatives."),
    ],
    "encoding": Encoding,
}


def with_measure_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command every option of measuring, in place of its parameter `measuring`."""
    from plosive.studies.options import MeasureOptions

    @wraps(command)
    def with_options(**given: Any) -> None:
        measuring = MeasureOptions(**{name: given.pop(name) for name in MEASURE_OPTIONS})
        command(measuring=measuring, **given)

    named = inspect.Parameter.KEYWORD_ONLY
    ours = [
        inspect.Parameter(f.name, named, default=f.default, annotation=MEASURE_OPTIONS[f.name])
        for f in fields(MeasureOptions)
    ]
    parameters = []
    for own in inspect.signature(command).parameters.values():
        parameters += ours if own.name == "measuring" else [own.replace(kind=named)]
    with_options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_options.__annotations__ = {own.name: own.annotation for own in parameters}
    return with_options
