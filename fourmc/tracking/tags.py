"""The names of our tags. The MLflow UI can filter, group and sort by each."""

KIND = "kind"  # train, search, trial, distil, cv, selection, evaluate, explain, audit, experiment or partition.
SPECIES = "species"
ARCH = "arch"
STATE = "state"  # Of a trial: complete, pruned or failed.
REASON = "reason"
STUDY = "study"
EXPERIMENT = "experiment"
VERSION = "fourmc_version"

PARTITION = "fourmc.partition"  # The key of the partition that the run's model was fitted on.
MODEL = "fourmc.model"  # The id of that model, once it is whole and for as long as it is kept.
JOB = "fourmc.job"  # A digest of the run's settings and data, by which finished work is found again.
CONTEST = "fourmc.contest"  # On a version: the comparison that it won, as JSON.
