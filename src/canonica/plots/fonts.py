"""Find fonts for characters that the usual one lacks, so that drawing them raises no warning."""

from functools import cache

from matplotlib import font_manager, rcParams

# Bundled with matplotlib from 3.11: it has a placeholder for every character.
LAST_RESORT = "Last Resort"
# These put unrelated symbols at the codes of ordinary characters.
SYMBOLIC = ("cm", "STIXSize", "STIXNonUnicode")


def families_for(text: str) -> list[str]:
    """The user's font families, then those that the text needs as well."""
    own = list(rcParams["font.family"])
    extra = (_fallback(character) for character in _lacking(text))
    return own + sorted({name for name in extra if name}, key=_preference)


def undrawable(text: str) -> set[str]:
    return {character for character in _lacking(text) if _fallback(character) is None}


def _lacking(text: str) -> list[str]:
    usual = font_manager.findfont(font_manager.FontProperties())
    return [character for character in text if not _has(usual, character)]


def _has(path: str, character: str) -> bool:
    return font_manager.get_font(path).get_char_index(ord(character)) != 0


@cache
def _fallback(character: str) -> str | None:
    return next((name for name, codes in _installed() if _covers(name, codes, character)), None)


def _covers(name: str, codes: frozenset[int], character: str) -> bool:
    return ord(character) in codes or name.startswith(LAST_RESORT)


@cache
def _installed() -> list[tuple[str, frozenset[int]]]:
    """The regular face of each family, with the codes that it can draw."""
    paths = {
        font.name: font.fname
        for font in font_manager.fontManager.ttflist
        if (font.style, font.weight) == ("normal", 400) and not font.name.startswith(SYMBOLIC)
    }
    return [(name, _codes(name, paths[name])) for name in sorted(paths, key=_preference)]


def _codes(name: str, path: str) -> frozenset[int]:
    if name.startswith(LAST_RESORT):
        return frozenset()
    try:
        return frozenset(font_manager.get_font(path).get_charmap())
    except (OSError, RuntimeError):  # removed or damaged since matplotlib listed it
        return frozenset()


def _preference(name: str) -> tuple[bool, bool, str]:
    return name.startswith(LAST_RESORT), "Sans" not in name, name
