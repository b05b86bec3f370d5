"""Hyperparameter search: everything that touches Optuna and hyperopt."""
