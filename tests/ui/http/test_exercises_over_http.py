PASSAGE = "机は安い。（ A ）、本は高い（ので・のに）買った。\nA 1 また 2 しかし"


def test_every_blank_is_answered_alone_and_in_a_batch(connect):
    api = connect()
    alone = api.post("/predict", json={"first": PASSAGE, "id": 7}).json()
    assert [set(blank["probabilities"]) for blank in alone["blanks"]] == [
        {"また", "しかし"},
        {"ので", "のに"},
    ]
    assert (alone["id"], alone["probabilities"]) == (7, alone["blanks"][0]["probabilities"])
    assert api.post("/predict", json=[{"first": PASSAGE, "id": 7}]).json() == [alone]
    refusal = api.post("/predict", json={"first": f"{PASSAGE} 4 でも"})
    assert refusal.status_code == 422 and "looks like options" in refusal.text
