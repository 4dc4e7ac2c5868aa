"""Each job from table to engine to named result, shared by functions, estimators and command."""
