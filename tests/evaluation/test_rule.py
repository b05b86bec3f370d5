"""The rule for champions, on simulated models whose scores are given."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

from fourmc.data.seen import Seen, WindowSet
from fourmc.evaluation.paired import Scored, lead, over_groups
from fourmc.evaluation.promotion import Candidate, Genome, Rule, Validation
from tests.toys import planted_examples, random_windows

ERROR = 0.04  # 1 - AUC, as on the main benchmarks.
SHARED = 0.85  # Of the variance in two models' scores. Two fits on one dataset share about this much.
FIRST, SECOND = (Validation(name, planted_examples(4000, seed)) for name, seed in (("first", 0), ("second", 2)))
NOTHING = Seen(WindowSet())


def scores_of(labels, error, common, random):
    noise = np.sqrt(SHARED) * common + np.sqrt(1 - SHARED) * random.normal(size=len(labels))
    return noise + np.sqrt(2) * norm.ppf(1 - error) * labels


def model(name, scores, own=FIRST, seen=NOTHING):
    """`scores` has those of each set of windows, by the set's first window."""
    predictor = SimpleNamespace(
        score=lambda windows: scores(windows) if callable(scores) else scores[windows[0].tobytes()]
    )
    return Candidate(name, predictor, seen, lambda: own)


def simulated(errors, seed, own=(FIRST, FIRST)):
    """Each model has an error on each of the two datasets."""
    random = np.random.default_rng(seed)
    parts = [(each.examples, random.normal(size=4000)) for each in (FIRST, SECOND)]
    return [
        model(
            f"model {number}",
            {
                part.windows[0].tobytes(): scores_of(part.labels, error, common, random)
                for (part, common), error in zip(parts, its_errors, strict=True)
            },
            its_own,
        )
        for number, (its_errors, its_own) in enumerate(zip(errors, own, strict=True))
    ]


def wins(error, own, rounds=100):
    pairs = (simulated([(ERROR, ERROR), (error, error)], seed, own) for seed in range(rounds))
    return np.mean([Rule().choose(champion, [challenger]) is challenger for champion, challenger in pairs])


def test_an_equally_good_challenger_wins_at_most_one_time_in_ten():
    assert wins(ERROR, (FIRST, SECOND)) <= 0.1


def test_a_challenger_with_a_fifth_less_error_on_4000_windows_wins_nine_times_in_ten():
    assert wins(0.8 * ERROR, (FIRST, FIRST)) >= 0.9


def test_a_challenger_that_is_worse_on_the_champions_dataset_loses_unless_that_is_left_out():
    champion, challenger = simulated([(0.04, 0.2), (0.06, 0.02)], 0, (FIRST, SECOND))
    rule = Rule()
    assert rule.choose(champion, [challenger]) is champion
    contest = rule.contest(champion)
    assert [(row[2], row[-1]) for row in contest.table()[1:]] == [("first", "worse"), ("second", "better")]
    assert contest.reason == f"model 1 is measurably worse than model 0 in AUC on first ({contest.table()[1][5]})."
    assert Rule(only=SECOND).choose(champion, [challenger]) is challenger


def test_the_winner_has_beaten_the_model_in_use_and_not_only_another_challenger():
    champion, good, lopsided = simulated([(0.04, 0.2), (0.04, 0.1), (0.08, 0.01)], 0, (FIRST, SECOND, SECOND))
    assert Rule().choose(champion, [good, lopsided]) is good


def test_a_better_auc_does_not_make_up_for_a_worse_genome_recall():
    genome = Genome(random_windows(6000, seed=9))
    own, labels = Validation("first", FIRST.examples, genome), FIRST.examples.labels

    def scorer(error, genome_shift):
        on_dataset = scores_of(labels, error, np.zeros(4000), np.random.default_rng(0)) / np.sqrt(1 - SHARED)
        on_genome = np.random.default_rng(1).normal(genome_shift, 1, 6000)
        return lambda windows: on_dataset if len(windows) == 4000 else on_genome

    champion, challenger = model("old", scorer(0.35, -1), own), model("new", scorer(0.3, 1), own)
    rule = Rule()
    assert rule.choose(champion, [challenger]) is champion
    assert [row[-1] for row in rule.contest(champion).table()[1:]] == ["better", "worse"]


@pytest.mark.parametrize(("error", "expected"), [(ERROR, True), (1.5 * ERROR, False)])
def test_a_student_need_only_be_as_good_as_its_teacher(error, expected):
    teacher, student = simulated([(ERROR, ERROR), (error, error)], 1)
    assert Rule().choose(teacher, [student]) is teacher
    assert Rule().succeeds(student, teacher) is expected


def test_a_student_that_also_challenged_its_teacher_is_shown_once():
    teacher, student = simulated([(ERROR, ERROR), (ERROR, ERROR)], 1)
    rule = Rule()
    assert rule.choose(teacher, [student]) is teacher
    assert rule.succeeds(student, teacher)
    contest = rule.contest(student)
    assert [row[:2] for row in contest.table()[1:]] == [["model 1", "model 0"]]
    assert contest.reason == "model 1 is nowhere measurably worse than its teacher, model 0."


def test_windows_that_either_has_seen_are_left_out_and_a_model_of_unknown_windows_keeps_its_place():
    examples = FIRST.examples
    perfect = {examples.windows[1500].tobytes(): examples.labels[1500:].astype(float)}
    (champion,) = simulated([(ERROR, ERROR)], 0, [FIRST])
    seen = Seen(WindowSet(examples.windows[:1000]), test=WindowSet(examples.windows[1000:1500]))
    rule = Rule()
    winner = rule.choose(champion, [model("new", perfect, seen=seen)])
    (figure,) = rule.contest(winner).comparisons[0].figures
    assert figure.windows == 2500
    assert figure.other == pytest.approx(roc_auc_score(examples.labels[1500:], champion.scores(FIRST)[1500:]))
    unknown = Candidate("unknown", champion.predictor, None, lambda: FIRST)
    assert Rule().choose(unknown, [winner]) is unknown


def test_compare_and_promote_give_one_interval():
    labels, groups = FIRST.examples.labels, np.arange(4000) // 4
    first, second = (each.scores(FIRST) for each in simulated([(0.04, 0.04), (0.05, 0.05)], 0))
    (pair,) = over_groups(labels, {"a": Scored(first, [0]), "b": Scored(second, [0])}, groups, "").pairs("auc")
    assert lead(labels, first, second, groups, "auc").interval == pytest.approx(pair.interval)
