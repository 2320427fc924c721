"""The evidence that contigs are of one gene, each kind in a module, and the genes that follow."""
