"""What the estimators share: base classes, input, parameter rules, stored formats and Dask."""
