"""Testing genes for differential isoform usage: designs, models, permutations and FDR."""
