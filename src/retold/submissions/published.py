"""Names a source for students, if it is published and so safe to name."""

from collections.abc import Mapping
from typing import Any

from retold.model.urls import without_credentials
from retold.readers.fields import find_column


def published_name(metadata: Mapping[str, Any]) -> str:
    """Return a source's title with its web address, DOI or ISBN, or "" if it has none of those.

    A title alone is not enough: word processors fill it with the file's or the writer's name.
    """
    title, url, doi, isbn = (
        str(metadata.get(find_column(metadata, name) or name) or "").strip()
        for name in ("title", "url", "doi", "isbn")
    )
    address = without_credentials(url) if url.lower().startswith(("http://", "https://")) else ""
    where = address or (doi and f"DOI {doi}") or (isbn and f"ISBN {isbn}")
    return f"{title} ({where})" if title and where else where
