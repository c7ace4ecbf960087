"""A text's sentences in one string, so that a table of cases reads at a glance."""

from connective.formats.documents.manuscript import Manuscript


def outline(manuscript):
    """Sentences are joined by /, paragraphs by //, and passages by ||."""
    return "||".join(
        "".join(("//" if s.opens_paragraph else "/") + s.text for s in passage).lstrip("/")
        for passage in manuscript.passages
    )


def read(text, format):
    """The outline, which CRLF and a byte-order mark must not change."""
    found = set()
    for source in text, "\ufeff" + text.replace("\n", "\r\n"):
        manuscript = Manuscript.from_text(source, format=format)
        assert_placed(manuscript)
        found.add(outline(manuscript))
    assert len(found) == 1, found
    return found.pop()


def assert_placed(manuscript):
    """Each kana and kanji is where its sentence says, unless it is written as a reference."""
    for passage in manuscript.passages:
        for sentence in passage:
            assert sentence.start <= sentence.starts[0]
            assert list(sentence.starts) == sorted(sentence.starts)
            for character, i, j in zip(sentence.text, sentence.starts, sentence.ends, strict=True):
                source = manuscript.text[i:j]
                if "ぁ" <= character <= "鿿" and not source.startswith(("&", "※")):
                    assert character in source, (sentence.text, character, source)


def fixed(text, format, old, new):
    """The text with `old` replaced at the start of the first sentence that has it there."""
    manuscript = Manuscript.from_text(text, format=format)
    sentences = (s for passage in manuscript.passages for s in passage[1:])
    sentence = next(s for s in sentences if s.text.startswith(old))
    edit = manuscript.edit(sentence, 0, len(old), new)
    return edit and manuscript.with_edits([edit]).decode()
