"""The name of a window among all of a cube's."""

import pandas as pd


def window_names(windows: pd.DataFrame) -> pd.Series:
    gene, label = (
        pd.array(values.categories, "string[pyarrow]").take(values.codes)
        for values in (pd.Categorical(windows[name]) for name in ("gene_id", "feature_id"))
    )
    return pd.Series(gene + ":" + label, windows.index)
