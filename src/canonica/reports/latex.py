"""A LaTeX document without figures. Its tables need only array, booktabs and longtable."""

import re
import unicodedata

from canonica.reports.apa import MINUS, Runs, heading_runs, text_runs
from canonica.reports.cells import MARK, code_lines, printable
from canonica.reports.typesetting import PADDING, PAGE_WIDTH, Grid, Panel, Strip, Typeset, typeset
from canonica.tables import Bullets, Caution, Code, Heading, Report, Subheading

PREAMBLE = r"""\documentclass{article}
\usepackage[margin=1in]{geometry}
\usepackage{array,booktabs,longtable,iftex}
\ifPDFTeX
\usepackage[T1]{fontenc}
\IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}
%% pdfLaTeX prints the code of a character that it lacks, rather than stop.
\newcommand\fallback[2]{\ifcsname u8:\detokenize{#1}\endcsname\else
  \DeclareUnicodeCharacter{#2}{[U+#2]}\fi}
%s
\fi
\setlength\parindent{0pt}\setlength\parskip{6pt}\setlength\tabcolsep{4pt}\setlength\LTcapwidth{6in}
\sloppy
\begin{document}"""
GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
_COMMANDS = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    # In braces, these cannot be read as an option of the command before them.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {
        unicodedata.lookup(
            f"GREEK {'SMALL' if name.islower() else 'CAPITAL'} LETTER {name.replace('mbda', 'mda')}"
        ): f"$\\{name}$"
        for name in GREEK.split()
    }
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\textquotedbl{}",
        "'": r"\textquotesingle{}",
        MINUS: "$-$",
        "²": "$^2$",
        "∞": r"$\infty$",
        "≤": r"$\le$",
        "≥": r"$\ge$",
    }
)


def render_latex(report: Report) -> str:
    parts = [rf"{{\LARGE {_escaped(report.title)}\par}}", *map(_block, typeset(report))]
    body = "\n\n".join(parts)
    unusual = sorted(character for character in set(body) if not character.isascii())
    fallbacks = "\n".join(rf"\fallback{{{own}}}{{{ord(own):04X}}}" for own in unusual)
    return f"{PREAMBLE % fallbacks}\n\n{body}\n\n\\end{{document}}\n"


def _block(block: Typeset) -> str:
    match block:
        case Heading() | Subheading():
            return rf"\{'sub' * isinstance(block, Subheading)}section*{{{_escaped(block)}}}"
        case Grid():
            return _table(block)
        case Bullets():
            items = (rf"\item {_prose(item)}" for item in block)
            return "\n".join([r"\begin{itemize}", *items, r"\end{itemize}"])
        case Code():
            lines = map(_escaped, code_lines(block))
            return "{\\ttfamily\\small\\raggedright " + "\\strut\\\\\n".join(lines) + "\\par}"
        case Caution():
            return rf"\textbf{{Caution.}} {_prose(block)}"
    return _prose(str(block))


def _table(grid: Grid) -> str:
    first, *others = grid.whole.split()
    parts = [_panel(first, rf"\caption{{{_escaped(grid.title)}}}")]
    for panel in others:
        parts += [r"\addtocounter{table}{-1}", _panel(panel, r"\caption[]{(continued)}")]
    if grid.note:
        parts.append(rf"\vspace{{-\LTpost}}\textit{{Note.}} {_prose(grid.note)}\par")
    return "{\\small\n" + "\n".join(parts) + "\n}"


def _panel(panel: Panel, caption: str) -> str:
    strips, head, start = panel.strips, [r"\toprule"], 1
    if panel.groups:
        spans, rules = [], ""
        for name, span in panel.groups:
            spans.append(rf"\multicolumn{{{span}}}{{c}}{{{_escaped(name)}}}")
            rules += rf"\cmidrule(lr){{{start}-{start + span - 1}}}" * bool(name)
            start += span
        head += [_row(spans), rules]
    head += [_row([_styled(heading_runs(strip.heading)) for strip in strips]), r"\midrule"]
    room = max(PAGE_WIDTH, sum(strip.width for strip in strips))
    columns = "".join(
        rf">{{\ragged{'right' if strip.is_text else 'left'}\arraybackslash}}"
        rf"p{{{(strip.width - PADDING + 0.4) / room:.3f}\linewidth}}"
        for strip in strips
    )
    return "\n".join(
        [
            rf"\begin{{longtable}}{{{columns}}}",
            *[_row([caption]), *head, r"\endfirsthead", *head, r"\endhead"],
            r"\bottomrule\endfoot",
            *(_row([_cell(strip, row) for strip in strips]) for row in panel.rows),
            r"\end{longtable}",
        ]
    )


def _row(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _cell(strip: Strip, row: int) -> str:
    cell = _escaped(strip.cells[row])
    return rf"{cell}\rlap{{{MARK}}}" if strip.is_marked(row) else cell


def _prose(text: str) -> str:
    return _styled(text_runs(text))


def _styled(runs: Runs) -> str:
    return "".join(
        rf"\textit{{{piece}}}" if is_italic else _escaped(piece) for piece, is_italic in runs
    )


def _escaped(text: str) -> str:
    """A doubled hyphen or comma is parted, or it would become one other mark."""
    text = unicodedata.normalize("NFC", printable(text)).translate(_COMMANDS)
    text = re.sub(r"([-,])(?=\1)", r"\1{}", text)
    # A long name has no spaces to break at.
    return re.sub(r"\S{30,}", lambda word: word[0].replace(r"\_", r"\_\allowbreak{}"), text)
