"""Training installs a finished set of weights, or nothing."""

import numpy as np
import pytest

import cutline
from cutline.core.strokes import BACKGROUND, as_strokes
from cutline.methods.auto.cut.recipe import PreparedImage
from cutline.methods.auto.weight_files import FOLDER, weights_in

pytest.importorskip("torch", reason="needs PyTorch, from the training extra")

from training import stages
from training.__main__ import main


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def replace_training(monkeypatch, **trainers):
    replaced = [stage._replace(train=trainers.get(stage.file.name)) for stage in stages.STAGES]
    monkeypatch.setattr(stages, "STAGES", replaced)


def test_later_stages_are_fitted_on_the_package_s_earlier_ones(tmp_path, monkeypatch):
    made_up = {"layer": [1.0]}
    replace_training(monkeypatch, cutting=lambda size: made_up, outlines=lambda size: made_up)
    main(["--start=cutting", f"--work={tmp_path / 'work'}", f"--install-to={tmp_path / 'new'}"])
    shipped, new = contents(FOLDER), contents(tmp_path / "new")
    assert new.keys() == shipped.keys()
    assert {name for name in new if new[name] != shipped[name]} == {"cutting.npz", "outlines.npz"}


def test_an_interrupted_run_installs_nothing(weights_folder, tmp_path, monkeypatch):
    def interrupted(size):
        raise KeyboardInterrupt

    replace_training(monkeypatch, edges=lambda size: {"layer": [1.0]}, merging=interrupted)
    with pytest.raises(KeyboardInterrupt):
        main([f"--work={tmp_path / 'work'}", f"--install-to={weights_folder}"])
    with pytest.raises(cutline.CutlineError, match=r"merging\.npz is missing"):
        stages.install(tmp_path / "work", weights_folder)
    assert list(contents(tmp_path / "work")) == ["edges.npz"]
    assert contents(weights_folder) == contents(FOLDER)


@pytest.mark.parametrize("option", ["--size=tiny", f"--work={FOLDER}"], ids=["tiny", "work"])
def test_the_package_s_weights_are_not_replaced_by_unusable_ones(option, monkeypatch, capsys):
    replace_training(monkeypatch)
    with pytest.raises(SystemExit):
        main([option])
    assert "must not replace" in capsys.readouterr().err


def test_every_stage_runs_and_gives_weights_that_the_jobs_accept(data, tmp_path, photo):
    main(["--size=tiny", f"--work={tmp_path / 'work'}", f"--install-to={tmp_path / 'new'}"])
    shipped, new = contents(FOLDER), contents(tmp_path / "new")
    assert new.keys() == shipped.keys()
    assert all(new[name] != shipped[name] for name in new)
    with weights_in(tmp_path / "new"):
        assert cutline.segment(photo, 5).count == 5
        # Barely fitted weights may choose any mask, even an empty one, but must tell places apart.
        prepared, box = PreparedImage(photo), as_strokes(None, photo.shape, box=(30, 30, 120, 100))
        logits = prepared.logits(box)[1][0]
        assert np.isfinite(logits).all() and logits.std() > 0 and logits.max() > 0
        assert (prepared.cut(box)[:30] == BACKGROUND).all()
