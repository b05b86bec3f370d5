"""Deep4mC's selection and stacking as the paper scores them, beside a nested estimate on the same folds."""

import numpy as np
from sklearn.manifold import TSNE

from fourmc.data.dataset import Examples
from fourmc.features.encodings import column_names
from fourmc.models.card import Metrics, Record
from fourmc.options import FitConfig, FoldConfig, ModelConfig, SplitKind, TrainingConfig
from fourmc.parallel import Workers
from fourmc.training.architecture import FitJob
from fourmc.training.classical.columns import fit_columns, select_columns
from fourmc.training.classical.stack import MEMBERS, StackSettings
from fourmc.training.folds import cross_validate

_MAPPED_WINDOWS = 500


class SelectionStudy(Record):
    # These two are the paper's way: the ranking and the best point are chosen on the folds that score them.
    selection_curve: dict[int, float]  # AUC by the number of columns.
    stacking_curves: dict[str, list[float]]  # AUC by classifier and round.
    chosen: list[str]
    nested_selection: Metrics
    nested_stack: Metrics
    labels: list[bool]
    tsne: dict[str, list[list[float]]]  # Under "before" and "after": a point for each label.


def study_selection(
    examples: Examples, settings: StackSettings, folds: int, seed: int, split: SplitKind, workers: Workers
) -> SelectionStudy:
    selection = select_columns(examples, settings.encoding, folds, split, seed)
    columns = {"before": fit_columns(examples, settings.encoding)}
    columns["after"] = fit_columns(examples, settings.encoding, selection.chosen)
    on_outer_folds = settings.model_copy(update={"inner_folds": folds})
    rounds = on_outer_folds.run_rounds(FitJob(examples, None, seed, split), columns["after"])

    def nested(arch: str, unused: set[str]) -> Metrics:
        model = ModelConfig(arch, settings.model_dump(exclude=unused) | {"select": True})
        config = FitConfig(model, TrainingConfig(seed=seed), FoldConfig(folds))
        return cross_validate(config, examples, split, examples[:0], workers).mean

    sample = examples[np.random.default_rng(seed).permutation(len(examples))[:_MAPPED_WINDOWS]]
    tsne = TSNE(perplexity=min(30, len(sample) // 4), max_iter=500, random_state=seed)
    names = column_names(settings.encoding)
    return SelectionStudy(
        selection_curve=selection.curve,
        stacking_curves=dict(zip(MEMBERS, rounds.scores.T.tolist(), strict=True)),
        chosen=[names[column] for column in selection.chosen],
        nested_selection=nested("svm", {"rounds"}),
        nested_stack=nested("stack", set()),
        labels=sample.labels.tolist(),
        tsne={when: tsne.fit_transform(each.of(sample.windows)).tolist() for when, each in columns.items()},
    )
