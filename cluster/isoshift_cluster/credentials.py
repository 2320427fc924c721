"""Keeping keys out of whatever is shown or stored."""

import logging
import re


def without_credentials(text: str) -> str:
    """Drop the user, password and query of every URL, where keys and signatures travel."""
    text = re.sub(r'(?<=://)(?:[^/\s"@:]*:(?!\d+/)[^\s"@]*|[^/\s"@]+)@', "", text)
    return re.sub(r'(://[^\s"?]*)\?[^\s"\\]*?(?=[:,;]?(?:[\s"\\]|$))', r"\1", text)


def scrub_record(record: logging.LogRecord) -> bool:
    """A logging filter."""
    message = record.getMessage()
    if (clean := without_credentials(message)) != message:
        record.msg, record.args = clean, ()
    return True
