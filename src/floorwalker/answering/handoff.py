"""The shop's contact details, from its settings or its contact page."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from floorwalker.answering.glossing import gloss_text
from floorwalker.answering.model import Handoff
from floorwalker.catalog.shop_details import Contact
from floorwalker.nlg import Localizer

if TYPE_CHECKING:
    from floorwalker.answering.pages.directory import PageSet

_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+")
_PHONE = re.compile(
    r"(?<![\w$£€#/.-])(?!\d{4}-\d\d-\d\d)"
    r"(?:(?:\+\d\d ?(?:\(0\) ?)?|0)\d{2,5} ?/ ?\d(?:[ -]?\d){3,9}"  # a slash after the area code: 030 / 123 456
    r"|\+?\(?\d(?:[ .()-]{0,2}\d){7,14})(?![\d:]|\.\d)"
)
_CONTACT_HEADING = re.compile(r"contact|customer (?:care|service|support)|in touch|talk to|reach (?:us|you)", re.I)
_IMPRINT_HEADING = re.compile(r"impressum|imprint", re.I)
_CONTACT_LABEL = re.compile(r"@|\b(?:tel|phone|telephone)\b", re.I)
_OTHER_PURPOSE = re.compile(
    r"\b(?:fax|press|wholesale|privacy|careers|jobs|vat|company (?:no|number)|iban|abn)\b", re.I
)


def build_handoff(contact: Contact, pages: PageSet | None, localizer: Localizer) -> Handoff:
    """Return the details of `contact`. If it gives no way to reach the shop, return those in `pages`."""
    email, phone, url = contact.email, contact.phone, contact.url
    if pages and not contact.is_reachable:
        texts = list(_find_contact_texts(pages))
        email, phone = (
            next((m[0] for text, _ in texts if (m := each.search(text))), None) for each in (_EMAIL, _PHONE)
        )
        url = next((source for _, source in texts if "://" in source), None)
    details = {"phone": phone, "email": email} if phone or email else {"url": url}
    channels = [localizer.format_message(f"handoff.{name}", **details) for name, value in details.items() if value]
    if not channels:
        return Handoff(localizer.format_message("handoff.unknown"))
    listed = localizer.format_list(channels, "or") + (f" ({contact.hours})" if contact.hours else "")
    return Handoff(localizer.format_message("handoff.contact", channels=listed), email, phone, url, contact.hours)


def _find_contact_texts(pages: PageSet) -> Iterator[tuple[str, str]]:
    """Yield each text that may hold contact details, with its page's source: contact pages, sections, imprints."""
    for name, source, page, _ in pages.pages:
        if _CONTACT_HEADING.search(gloss_text(f"{name} {page.title}", page.language)):
            yield from ((each.text, source) for each in page.passages if not _OTHER_PURPOSE.search(each.gloss))
            yield from ((link, source) for link in page.contact_links if not _OTHER_PURPOSE.search(link))
    for _, source, page, _ in pages.pages:
        for heading in sorted({passage.heading for passage in page.passages}):
            if _CONTACT_HEADING.search(gloss_text(heading, page.language)):
                section = (passage for passage in page.passages if passage.heading == heading)
                yield from ((each.text, source) for each in section if not _OTHER_PURPOSE.search(each.gloss))
    for name, source, page, _ in pages.pages:
        if _IMPRINT_HEADING.search(f"{name} {page.title}"):  # its unlabelled numbers are tax and register numbers
            labelled = (
                passage for passage in page.passages if _CONTACT_LABEL.search(f"{passage.text} {passage.gloss}")
            )
            yield from ((each.text, source) for each in labelled if not _OTHER_PURPOSE.search(each.gloss))
