from jostle.analysis.robustness import robustness
from jostle.report.robustness_terminal import print_robustness
from support.robustness import episodes, table


def test_the_table_shows_rates_drops_errors_and_what_was_left_out(capsys):
    lists = [
        episodes("Original", [1] * 10),
        episodes("Light", [1] * 4 + [0] * 4 + ["error", "no_effect"]),
        episodes("Light", ["error"], task="door"),
        episodes("Noise", ["error"]),
    ]
    print_robustness(robustness(table(*lists), ["plus"]))
    assert capsys.readouterr().out.splitlines() == [
        "Success in plus, %  Original  Light  Noise",
        "a                      100.0   50.0   none",
        "  95% interval        72-100  22-78",
        "  against Original            -50.0",
        "  errors                   0      2      1",
        "a, Light: left out 1 episode that nothing perturbed.",
        "a, Light: no valid episode of door, so the mean is over the other tasks.",
        "",
    ]


def test_several_sets_share_one_table_policy_by_policy(capsys):
    lists = [
        episodes("Original", outcomes, task, policy=policy, name=name)
        for name, task, policy, outcomes in [
            ("spatial", "lift", "a", [1] * 10),
            ("spatial", "lift", "b", [0] * 10 + ["no_effect"]),
            ("goal", "door", "a", [0] * 10),
        ]
    ]
    print_robustness(robustness(table(*lists), ["spatial", "goal"]))
    assert capsys.readouterr().out.splitlines() == [
        "Success, %        Original",
        "a",
        "  spatial            100.0",
        "    95% interval    72-100",
        "  goal                 0.0",
        "    95% interval      0-28",
        "  all                 50.0",
        "    95% interval     30-70",
        "b",
        "  spatial              0.0",
        "    95% interval      0-28",
        "b in spatial, Original: left out 1 episode that nothing perturbed.",
        "",
    ]
