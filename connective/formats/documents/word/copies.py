"""The other places where Word keeps a document's text, which must follow an edit."""

import re
from collections.abc import Iterable
from copy import deepcopy

from lxml import etree

from connective.formats.documents.word.markup import Element, ancestor, child, name_of, value_of
from connective.formats.documents.word.reading import Reading

_PREFIX = re.compile(r"""xmlns:([\w.-]+)\s*=\s*['"]([^'"]+)""")
# Word writes only such paths. Others could take any time to evaluate.
_PLAIN_PATH = re.compile(r"(/@?[\w.:*-]+(\[[^\[\]/()]*\])*)+")


def copy_to_fallback(box: Element) -> list[Element]:
    """A text box is saved twice, the second time for programs that lack Word 2010's shapes.

    Returns the copies that were written anew.
    """
    if (choice := ancestor(box, "Choice")) is None:
        return []
    number = list(choice.iter("{*}txbxContent")).index(box)
    copies = []
    for other in choice.itersiblings("{*}Choice", "{*}Fallback"):
        for copy in list(other.iter("{*}txbxContent"))[number : number + 1]:
            copy[:] = map(deepcopy, box)
            copies.append(copy)
    return copies


def copy_to_data(control: Element, stores: Iterable[tuple[str, Element]]) -> list[Element]:
    """Word fills a bound content control from its data each time that it opens the document.

    `stores` has each one's id, where it is known, and its root. Returns the roots that changed.
    """
    binding = child(control, "sdtPr/dataBinding")
    if binding is None or binding.prefix != control.prefix:
        return []
    if not _PLAIN_PATH.fullmatch(path := value_of(binding, "xpath")):
        return []
    prefixes = dict(_PREFIX.findall(value_of(binding, "prefixMappings")))
    wanted = value_of(binding, "storeItemID").upper()
    for key, root in stores:
        try:
            is_the_store = not (key and wanted) or key.upper() == wanted
            nodes = root.xpath(path, namespaces=prefixes) if is_the_store else []
        except etree.XPathError:  # Word leaves such a control as it is
            return []
        for node in nodes[:1]:
            if isinstance(node, str):
                node.getparent().set(node.attrname, _text_of(control))  # type: ignore[attr-defined]
            elif not len(node):
                node.text = _text_of(control)
            return [root]
    return []


def _text_of(control: Element) -> str:
    reading = Reading({})
    around = next(control.iterancestors("{*}p", "{*}txbxContent"), control)
    if name_of(around) == "p":
        reading.read_inline(control, set())
    else:
        reading.read_blocks(control, set())
    return reading.text
