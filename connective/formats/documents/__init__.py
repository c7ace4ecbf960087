"""The one reader of texts: a file becomes blocks, and a block becomes sentences.

    manuscript   one text, with where each sentence stands in it; `check` starts here
    reading      many files, as streams of blocks; `mine`, import and `pretrain` start here
    blocks       what a parser yields, and a block's sentences
    prose        paragraphs from the pieces of text that a markup parser finds
    registry     the formats and their suffixes
    aozora       ruby and editors' notes in plain text
    protection   other tools' markup, which is never edited; `elements` does the same for HTML's
                 and JSX's elements, and `latex_protection` for macros and environments
    rewriting    a text file's bytes, with edits made
    the rest     a module for each format, with any helper named after it

A new format is a module with `parse(lines) -> Iterator[Part]` and a line in `registry.FORMATS`.
A format's module, and so its parser, is imported only when such a file is read.

It may import the rest of `formats`, and `japanese`.
"""
