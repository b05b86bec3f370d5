"""`Predictor` and its saved bundle. Inference only.

Every MLflow model carries a copy of this package, `features`, and the top-level modules that they need, under
another package name. So their imports are relative, and reach nothing else in fourmc.
"""
