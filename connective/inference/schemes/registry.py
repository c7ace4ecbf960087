"""The scheme for each class of inventory."""

from connective.inference.schemes.connectives import Connectives
from connective.inference.schemes.links import LinkScheme
from connective.inference.schemes.own_labels import OwnLabels
from connective.inference.schemes.scheme import Scheme
from connective.inventories.inventory import Inventory
from connective.inventories.label_sets import LabelSet
from connective.inventories.links import Links

SCHEMES: dict[type[Inventory], type[Scheme]] = {
    Inventory: Connectives,
    LabelSet: OwnLabels,
    Links: LinkScheme,
}
