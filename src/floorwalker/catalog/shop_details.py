"""The settings that describe the shop and not its catalog. `name` is the key in floorwalker.toml, and never changes."""

import re

from msgspec import Struct, field

_MAX_DETAIL_LENGTH = 120
_URL = r"https?://\S+"


class Contact(Struct, frozen=True, forbid_unknown_fields=True):
    """How shoppers reach a person."""

    email: str | None = field(default=None, name="email")
    phone: str | None = field(default=None, name="phone")
    url: str | None = field(default=None, name="url")
    hours: str | None = field(default=None, name="hours")  # free text, such as "weekdays 9 to 5"

    @property
    def is_reachable(self) -> bool:
        return bool(self.email or self.phone or self.url)


class ShopDetails(Struct, frozen=True, forbid_unknown_fields=True):
    pages: str | None = field(default=None, name="pages")  # a directory
    pages_url: str | None = field(default=None, name="pages_url")  # where the pages are published
    contact: Contact = field(default_factory=Contact, name="contact")

    def find_error(self) -> str | None:
        """Return a message about the first value that is not valid, if there is one."""
        for name, value, pattern, example in (
            ("pages_url", self.pages_url, _URL, "https://shop.example/pages"),
            ("contact email", self.contact.email, r"[^@\s]+@[^@\s]+\.[^@\s]+", "help@shop.example"),
            ("contact phone", self.contact.phone, r".*\d.*", "555-010-0142"),
            ("contact url", self.contact.url, _URL, "https://shop.example/contact"),
            ("contact hours", self.contact.hours, ".+", "weekdays 9 to 5"),
        ):
            if value and not (len(value) <= _MAX_DETAIL_LENGTH and re.fullmatch(pattern, value)):
                return (
                    f"{name} {value!r} is not valid; expected at most {_MAX_DETAIL_LENGTH} characters, like {example}"
                )
        return None
