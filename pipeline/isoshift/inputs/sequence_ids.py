"""Finding a sequence's row in a table that spells its id another way."""

import numpy as np
import pandas as pd

# TransDecoder's three styles of id, each around the transcript's.
_ORF_IDS = (r"^.*?::(.+)::g\.\d+::m\.\d+$", r"^(?:cds\.)?(.+)\|m\.\d+$", r"^(.+)\.p\d+$")
_GENCODE_ID = r"^(?:ENS[A-Z]*P[\d.]+\|)?(ENS[A-Z]*T[\d.]+)\|.*$"
_TRANSCRIPT_IN_DESCRIPTION = r"\btranscript:(\S+)|(\S+):\d+-\d+\([+-]\)"
_VERSION = r"\.\d+$"
# Elsewhere a final number may name an isoform, as in AT1G01010.2 or PB.7.1.
_VERSIONED_ACCESSION = r"(?:ENS[A-Z]+|[NX][MRP]_)\d+\.\d+$"


def match_ids(ids: pd.Series, descriptions: pd.Series, table_ids: pd.Series) -> np.ndarray:
    """Each sequence's position in `table_ids`, or -1 if it has none or could have several."""
    rows = _positions(ids, table_ids)
    if (rows >= 0).all():
        return rows
    transcripts, table_transcripts = _inner(ids, *_ORF_IDS), _inner(table_ids, *_ORF_IDS)
    # A row about one ORF says nothing of another ORF on its transcript.
    if (transcripts != ids).any():
        table_transcripts = table_ids
    transcripts = _inner(transcripts, _GENCODE_ID)
    table_transcripts = _inner(table_transcripts, _GENCODE_ID)
    described = _described(descriptions[rows < 0]).reindex(ids.index).fillna(transcripts)
    for match in (_positions, _across_versions):
        for names in (transcripts, described):
            if (rows < 0).any():
                rows = np.where(rows >= 0, rows, match(names, table_transcripts))
    if (rows < 0).any():
        # Iso-Seq writes PB.1.1|locus|read, and its tables have the first field alone.
        heads = ids.str.replace(r"\|.*", "", regex=True)
        rows = np.where((rows >= 0) | heads.duplicated(False), rows, _positions(heads, table_ids))
    return rows


def transcript_ids(ids: pd.Series, descriptions: pd.Series) -> pd.Series:
    """Each protein's transcript, as far as its header tells; else the protein's own id."""
    inner = _inner(ids, *_ORF_IDS, _GENCODE_ID)
    return inner.where(inner != ids, _described(descriptions).fillna(ids))


def _described(descriptions: pd.Series) -> pd.Series:
    found = descriptions.str.extract(_TRANSCRIPT_IN_DESCRIPTION)
    return found[0].fillna(found[1])


def _inner(ids: pd.Series, *patterns: str) -> pd.Series:
    for pattern in patterns:
        ids = ids.str.replace(pattern, r"\1", regex=True)
    return ids


def _positions(names: pd.Series, table_names: pd.Series) -> np.ndarray:
    single = np.flatnonzero(~table_names.duplicated(keep=False))
    return np.append(single, -1)[pd.Index(table_names.iloc[single]).get_indexer(names)]


def _across_versions(names: pd.Series, table_names: pd.Series) -> np.ndarray:
    stems = names.str.replace(_VERSION, "", regex=True)
    table_stems = table_names.str.replace(_VERSION, "", regex=True)
    rows = np.where(stems == names, _positions(names, table_stems), _positions(stems, table_names))
    rows = np.where(names.str.match(_VERSIONED_ACCESSION), _positions(stems, table_stems), rows)
    distinct = stems[~names.duplicated()]
    return np.where(stems.isin(distinct[distinct.duplicated()]), -1, rows)
