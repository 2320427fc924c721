"""The cube and every table: names, types, meanings and format versions."""

__version__ = "0.2.0"
