from ai_scientist_nb.study.differences import in_records


def test_an_earlier_releases_masked_value_excuses_itself_and_not_the_list_around_it():
    stored = {"groups": [{"name": "[masked]", "mean": 1.0}]}
    assert not list(in_records(stored, {"groups": [{"name": "a", "mean": 1.0}]}, may_add=True))
    assert list(in_records(stored, {"groups": []}, may_add=True)) == ["groups is present, but recomputes as present"]
