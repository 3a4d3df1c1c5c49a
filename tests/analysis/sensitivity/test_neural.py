import numpy as np
import pytest

from jostle.analysis.sensitivity.synthetic import PROBLEMS
from support.sweeps import analysed, entry, from_flat, gate, make_rows, masses, threshold

N = 2000


def test_a_seed_fixes_the_numbers_and_only_progress_is_emitted(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    rows = [row for _, row in PROBLEMS["mixed"].rows(100, 0)]
    rows[0]["variations"]["wall"] = "a choice that one episode has"
    first, again, other = (analysed(rows, "auto", seed=seed) for seed in (0, 0, 1))
    assert first["estimator"] == "mnpe"
    assert first == again
    assert entry(first, "light")["density"] != entry(other, "light")["density"]
    out, err = capsys.readouterr()
    assert (out, list(tmp_path.iterdir())) == ("", [])
    assert "Epochs trained: 2" in err


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "estimator"), [("mixed", "mnpe"), ("continuous", "npe")])
def test_the_planted_truth_is_recovered(kind, estimator):
    document = analysed([row for _, row in PROBLEMS[kind].rows(N, 0)], "auto")
    assert (document["estimator"], document["warnings"]) == (estimator, [])
    assert max(PROBLEMS[kind].error(factor) for factor in document["factors"]) < 0.06


@pytest.mark.slow
def test_a_single_factor_gets_its_gate_and_no_bell():
    light = np.random.default_rng(0).random(N)
    (factor,) = analysed(make_rows({"light": light}, gate(light)), "npe")["factors"]
    assert threshold(factor) == pytest.approx(0.5, abs=0.03)
    assert factor["density"][70:] == pytest.approx([2] * 31, rel=0.1)


@pytest.mark.slow
def test_uneven_sampling_shows_only_under_the_sampled_prior():
    rng = np.random.default_rng(0)
    draws = {
        "light": rng.random(N),
        "mass": rng.beta(1, 3, N),
        "wall": rng.choice(["brick", "glass"], N, p=[0.9, 0.1]),
    }
    rows = make_rows(draws, 0.05 + 0.9 * gate(draws["light"]))
    uniform, sampled = (analysed(rows, "mnpe", prior=prior) for prior in ("uniform", "sampled"))
    assert from_flat(entry(uniform, "mass")) < 0.05
    assert from_flat(entry(uniform, "wall")) < 0.05
    mass = entry(sampled, "mass")
    assert masses(mass) @ mass["grid"] == pytest.approx(0.25, abs=0.02)
    assert entry(sampled, "wall")["probability"][0] == pytest.approx(0.9, abs=0.03)


@pytest.mark.slow
@pytest.mark.parametrize("prior", ["uniform", "sampled"])
def test_given_shows_each_materials_own_gate(prior):
    rng = np.random.default_rng(0)
    draws = {"light": rng.random(N), "table": rng.choice(["felt", "oak", "steel"], N)}
    rows = make_rows(draws, 0.9 * gate(draws["light"], np.where(draws["table"] == "oak", 0.7, 0.3)))
    for table, light in (("oak", 0.7), ("steel", 0.3)):
        (factor,) = analysed(rows, "mnpe", given={"table": table}, prior=prior)["factors"]
        assert threshold(factor) == pytest.approx(light, abs=0.05)


def test_a_neural_posterior_far_from_the_ratio_model_is_called_out(monkeypatch):
    def flat(sweep, prior, seed):
        return {index: axis.uniform for index, axis in enumerate(prior.axes)}

    monkeypatch.setattr("jostle.analysis.sensitivity.neural.neural_marginals", flat)
    document = analysed([row for _, row in PROBLEMS["continuous"].rows(500, 0)], "npe")
    assert entry(document, "light")["disagrees"]
    assert not entry(document, "object_mass")["disagrees"]
    assert "disagree on light" in document["warnings"][-1]
