"""The text of a Word document as it shows with its changes accepted, and edits that keep the rest.

    file         the archive and its parts; everything else starts here
    writing      where each edit goes, and which formatting it takes
    paragraphs   splitting and joining them
    runs         making, splitting and merging them
    revisions    tracked changes
    copies       the other places where Word keeps the same text
    reading      the text, and the elements that each stretch of it comes from
    outline      what the text alone doesn't show, such as headings and cells
    markup       elements and attributes by their local names

The XML is read with lxml. python-docx has no footnotes, and refuses Strict files and the NULL
relationships that some converters leave.
"""

from connective.formats.documents.word.file import opened_word

__all__ = ["opened_word"]
