PAIR = {"first": "本を読みました。", "second": "机は高い"}


def test_a_link_is_predicted_and_saved_beside_a_connective(connect):
    api = connect()
    answer = api.post("/predict?inventory=links", json=PAIR).json()
    assert answer["sentences"]["ても"] == "本を読んでも、机は高い"

    for label in {"connective": "が"}, {"link": "けれど"}:
        assert api.post("/labels", json=PAIR | label).status_code == 201
    stored = api.get("/labels").json()["labels"]
    assert [(row["connective"], row.get("inventory")) for row in stored] == [
        ("けど", "links"),
        ("が", None),
    ]
    for wrong in {"connective": "ので"}, {"link": "しかし"}:
        assert api.post("/labels", json=PAIR | wrong).is_client_error
