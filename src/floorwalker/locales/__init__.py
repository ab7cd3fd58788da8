"""All that is particular to a language. docs/languages.md describes the files of a language's directory."""

from floorwalker.locales.locale import DEFAULT_LANGUAGE, LANGUAGES, NEGATION_STEM, Locale, load_locale

ENGLISH = load_locale(DEFAULT_LANGUAGE)

__all__ = ["DEFAULT_LANGUAGE", "ENGLISH", "LANGUAGES", "NEGATION_STEM", "Locale", "load_locale"]
