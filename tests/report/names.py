"""Names that must stay text."""

ODD_GENE = "=1+1 </script><i id=injected>$\\frac$ {{x}}"
ODD_GROUP = "<!--<b id=injected>'é' & $x^$"
