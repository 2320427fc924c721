"""Ways to train. Each `fit` takes Examples and ComputeOptions, and returns a Model."""
