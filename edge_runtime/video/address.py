"""URLs of cameras and brokers, which may hold secrets."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from edge_runtime.errors import UsageError


@dataclass(frozen=True)
class Address:
    scheme: str
    host: str
    port: int | None
    user: str
    password: str = field(repr=False)
    url: str = field(repr=False)  # Whole.
    bare: str = field(repr=False)  # Without user and password.
    shown: str  # The only form that may be printed.

    def without_secrets(self, text: str) -> str:
        """Return a library's message with *** for all of the URL that `shown` leaves out."""
        values = re.split(r"[^/?&;#=]*=|[/?&;#]", self.bare.removeprefix(self.shown))
        written = [urlsplit(self.url).password or "", *values]
        secrets = {form for secret in written for form in (secret, unquote(secret)) if form}
        for secret in sorted(secrets, key=len, reverse=True):
            text = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", "***", text)
        # The library may have quoted the URL in its own way, or been redirected to another.
        return re.sub(r"\S*/\S*[=?;@]\S+", "***", text)


def without_logins(text: str) -> str:
    """Return a message with no login and no query in its URLs, even in those made into paths."""
    text = re.sub(r"\b([A-Za-z][A-Za-z0-9+]+:/+)\S*@", r"\1", text)
    return re.sub(r"\b([A-Za-z][A-Za-z0-9+]+:/+[^\s?;]*)[?;]\S*", r"\1", text)


def parse_address(url: str, schemes: Collection[str], what: str) -> Address:
    """No message repeats the URL, since a malformed one gives no hint of where its secret is."""
    try:
        parts = urlsplit(url)
        place = parts.netloc.rpartition("@")[2]
        misplaced = "@" in parts.path + parts.query + parts.fragment or re.search(r"\s", url)
        if parts.scheme in schemes and parts.hostname and not misplaced:
            # Some cameras take their password in the query, or as key=value in the path.
            path = re.sub(r"[^/]*[=;].*", "", parts.path)
            return Address(
                parts.scheme,
                parts.hostname,
                parts.port,
                unquote(parts.username or ""),
                unquote(parts.password or ""),
                url,
                parts._replace(netloc=place).geturl(),
                f"{parts.scheme}://{place}{path}",
            )
    except ValueError:
        pass
    raise UsageError(
        f"The {what}'s URL must be SCHEME://[USER:PASSWORD@]HOST[:PORT], with one of "
        f"{', '.join(schemes)}. In a password, write / as %2F, # as %23, ? as %3F and a space as %20."
    )
