"""The classifiers that validation compares and a model stores."""
