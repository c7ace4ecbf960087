"""A text's findings.

    checking        one text's check, from its sentences to its report; start here
    joints, prose   the text as the rules see it, and the suggestions that suit it
    links, link_*   the links inside a sentence: their grammar, and their repairs
    rules/          a module for each rule
    fit/, judging/  the model's part, and the cache of its verdicts
    linter/         what a project of many files needs: finding them, a baseline, reports

It may import anything else in `connective`.
"""
