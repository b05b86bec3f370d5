"""scikit-learn classifiers, feature selection and stacking."""
