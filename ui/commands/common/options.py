"""The options that several commands share."""

from typing import Annotated, Literal

from typer import Option

from connective.inventories import asking
from connective.inventories.inventory import InventoryName

Device = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="cpu, cuda, cuda:N or mps. Left out: a GPU if one works.",
    ),
]
Model = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="default, accurate, fast, compact, untuned, a version (v1), a folder or a Hugging "
        "Face name. Left out: the live version.",
    ),
]
Precision = Annotated[
    Literal["auto", "fp32"], Option(help="auto is the fastest on this machine; fp32 is exact.")
]
Inventory = Annotated[
    InventoryName, Option(help="The paper's 21, all connectives, or links in one sentence.")
]
Prior = Annotated[
    asking.Prior,
    Option(help="How much a connective's frequency counts: a little, not at all, or in full."),
]
Candidates = Annotated[
    str | None,
    Option(metavar="WORDS", help="Choose among these alone, as in だから,しかし,また."),
]
Template = Annotated[
    Literal["running", "paper"] | None,
    Option(help="How an untuned model reads a pair: as running text (default), or with [SEP]."),
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Project = Annotated[
    str | None, Option(metavar="NAME", help="Whose labels and versions. Left out: default.")
]
