"""Check a text as the tests need it: with a given model, or with none."""

from connective.checker.checking import Check
from connective.checker.configuration import Configuration
from connective.checker.judging.judge import Judge
from connective.checker.judging.verdicts import VerdictCache
from connective.inference.versions.registry import Registry
from connective.inventories.inventory import shipped_inventory


def findings_of(manuscript, predictor=None, **settings):
    configuration, inventory = Configuration(**settings), shipped_inventory()
    if predictor is None:
        return Check(manuscript, configuration.without_model(), inventory).report().findings
    registry, check = Registry(predictor.settings), Check(manuscript, configuration, inventory)
    check.consult(
        judge := Judge(predictor.name, lambda: predictor, registry, inventory, VerdictCache())
    )
    return check.report(judge).findings
