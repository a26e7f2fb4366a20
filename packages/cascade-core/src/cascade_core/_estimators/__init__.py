"""The scikit-learn estimators: they check what users pass, and call the layers below."""
