"""The names of our tags. The MLflow UI can filter, group and sort by each."""

from enum import StrEnum


class Tag(StrEnum):
    KIND = "kind"  # The command that made the run, or trial, ensemble, dataset or partition.
    SPECIES = "species"
    MARK = "mark"
    ARCH = "arch"
    DEVICE = "device"
    STATE = "state"  # Of a trial: complete, pruned or failed.
    REASON = "reason"  # Why a trial ended early, or why a version is champion.
    SCORE_IS = "score_is"  # Of a trial: measured, or an estimate or a placeholder that keeps the best on top in plots.
    BEST = "best"  # On a search's best trial.
    BEST_TRIAL = "best_trial"  # On the search.
    BEST_SETTINGS = "best_settings"
    CHAMPION = "champion"  # On a pipeline: the version in use when it ended.
    STUDY = "study"
    EXPERIMENT = "experiment"
    VERSION = "fourmc_version"

    PARTITION = "fourmc.partition"  # The key of the partition that the run's model was fitted on.
    MODEL = "fourmc.model"  # The id of that model, once it is whole and for as long as it is kept.
    FINGERPRINT = "fourmc.fingerprint"  # Of the run's data, settings and code. Finished work is found by it.
    PIPELINE = "fourmc.pipeline"  # The id of the pipeline that a run is part of.
    SEARCH = "fourmc.search"  # On a pipeline: the id of its search's run.
    STUDY_KEY = "fourmc.study"  # On a search: the name that it was given, or else a digest of its command.
    DEFINITION = "fourmc.definition"  # On a search: its data, options and space, as JSON in numbered pieces.
    CODE = "fourmc.code"  # On a search: the version of the fitting code that last added a trial.
    RECORD = "fourmc.trial"  # On a trial: all that its study needs to know of it, as JSON.
    DRIVER = "fourmc.driver"  # On a run that can resume: who is running it, and when they were last heard from.
    PROMOTED = "fourmc.promoted"  # On a pipeline: a digest of the fits that it has put up for promotion.
    TEST = "fourmc.test"  # On a version: its metrics on the test part, as JSON.
    SHIPPED = "fourmc.shipped"  # On a logged copy of a shipped model: a digest of its files.
    CONTEST = "fourmc.comparisons"  # On a version: those of its latest promotion, as JSON.
    REPLACES = "fourmc.replaces"  # On a dataset's version: the earlier contents that it declares wrong, as JSON.

    DESCRIPTION = "mlflow.note.content"
    PARENT = "mlflow.parentRunId"
    RUN_NAME = "mlflow.runName"
    USER = "mlflow.user"
