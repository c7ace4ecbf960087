AT_ONCE = """
import sys
from concurrent.futures import ThreadPoolExecutor

from connective.runtime.settings import Settings
from workbench.models.pretraining import recipe_for
from workbench.service import Service

import connective.inference.predictor  # as the server has, a moment after its start

service = Service(Settings(), sys.argv[1])
bench = service.bench_for("")
with ThreadPoolExecutor() as threads:
    loading = threads.submit(service.load_model)
    print(threads.submit(recipe_for, bench, "compact", "mlm").result().layers, loading.result())
"""


def test_the_train_tab_can_be_opened_while_the_model_loads(python, tiny):
    """In a process of its own, where transformers has yet to be imported."""
    assert python("-c", AT_ONCE, tiny).stdout.read() == "4 None\n"
