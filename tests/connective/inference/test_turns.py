import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from connective.inference.encoders.turns import TURNS, going_first
from tests.toys import toy_pairs


def test_long_work_goes_by_turns_and_a_prediction_before_it(predictor, monkeypatch, wait_until):
    predictor.scorer()
    served, encode = [], predictor.encoder._encode

    def watched(batch):
        served.append(threading.current_thread())
        return encode(batch)

    monkeypatch.setattr(predictor.encoder, "_encode", watched)
    with ThreadPoolExecutor(3) as threads, TURNS.take():
        for _ in range(3):
            threads.submit(list, predictor.predict_many(toy_pairs(100)))
        wait_until(lambda: len(TURNS._line) == 4)
        predictor.predict("机は安い", "本は高い")
    assert served[0] is threading.current_thread()
    assert len(set(served[1:4])) == 3 < len(served[1:])


def test_long_work_starts_no_step_while_something_goes_first(wait_until):
    served = []

    def step():
        with TURNS.take():
            served.append("long")

    with ThreadPoolExecutor(1) as threads, going_first(), TURNS.take():
        threads.submit(step)
        wait_until(lambda: TURNS._line or served)
        served.append("first")
    assert served == ["first", "long"]


def test_a_step_that_fails_gives_up_its_turn():
    with pytest.raises(ZeroDivisionError), TURNS.take():
        raise ZeroDivisionError
    assert not TURNS._line
