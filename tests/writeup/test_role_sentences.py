from types import SimpleNamespace

from ai_scientist_nb.writeup.provenance import role_sentences


def test_supporting_work_is_called_unplanned_only_if_the_plan_set_it_no_aims():
    plain, aimed = (role_sentences(SimpleNamespace(aims=aims))["study.supporting"] for aims in ([], ["Describe it."]))
    assert "not planned" in plain
    assert "not planned" not in aimed and "plan set aims" in aimed
