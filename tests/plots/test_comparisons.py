import numpy as np

from cnnbook import plots


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_runs_draws_every_run_and_names_each_kind_once():
    curves = {"a": [[0.1, 0.2, 0.3], [0.2, 0.3, 0.4]], "b": [[0.5, 0.6, 0.7]]}
    ax = plots.runs(curves, times=[10, 20, 30])
    assert [list(line.get_ydata()) for line in ax.lines] == [*curves["a"], *curves["b"]]
    assert list(ax.lines[0].get_xdata()) == [10, 20, 30]
    assert [line.get_color() for line in ax.lines] == ["C0", "C0", "C1"]
    assert legend(ax) == ["a", "b"]
    assert ax.yaxis.get_major_formatter()(0.925, 0) == "92.5%"


def test_against_cost_joins_the_means_at_millions_of_multiply_adds():
    ax = plots.against_cost({"a": {500_000: [0.1, 0.3], 2_000_000: [0.0, 0.2]}})
    np.testing.assert_allclose(ax.lines[-1].get_xydata(), [[0.5, 0.2], [2, 0.1]])
    assert len(ax.lines) == 3 and legend(ax) == ["a"]


def test_network_rows_has_a_box_per_layer_in_reading_order():
    ax = plots.network_rows([("stem", ["conv", "max pool"], "7×7×8"), ("head", ["*dense"], "10")])
    places = {text.get_text(): text.get_position() for text in ax.texts}
    assert [places[name] for name in ["conv", "max pool", "dense"]] == [(0, 0), (1, 0), (0, 1)]
    assert len({box.get_facecolor() for box in ax.patches}) == 3
