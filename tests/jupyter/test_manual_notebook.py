import shutil

from support.manual import as_shown, notebook_cells


def test_the_tutorials_cells_give_the_output_that_it_shows(shell, model, finished_original, tmp_path):
    shutil.copytree(finished_original, tmp_path / "studies" / "penguins")
    model.queue = [{"code": "means = penguins.groupby('species').body_mass_g.mean()"}]
    cells = notebook_cells("docs/tutorial/3-in-a-notebook.md")
    assert len(cells) == 7
    for source, shown in cells:
        done = shell.run_cell(source, store_history=True)
        done.raise_error()
        if shown.strip():
            assert as_shown(repr(done.result), shown) == shown.strip()
    assert shell.user_ns["means"].round().to_dict() == {"Adelie": 3701, "Chinstrap": 3733, "Gentoo": 5076}
