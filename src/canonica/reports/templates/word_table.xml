{# One panel of a table, ruled as the APA manual asks. Lengths are in twentieths of a point. #}
{% macro rule(side) %}<w:{{ side }} w:val="single" w:sz="6" w:space="0" w:color="000000"/>{% endmacro %}
{% macro cell(runs, width, align, span=1, ruled=false, bold=false, keep=true, hang=0, indent=0, low=false) %}
<w:tc>
<w:tcPr>
<w:tcW w:w="{{ width }}" w:type="dxa"/>
{% if span > 1 %}<w:gridSpan w:val="{{ span }}"/>{% endif %}
{% if ruled %}<w:tcBorders>{{ rule("bottom") }}</w:tcBorders>{% endif %}
{% if low %}<w:vAlign w:val="bottom"/>{% endif %}
</w:tcPr>
<w:p>
<w:pPr>
<w:pStyle w:val="TableText"/>
{% if keep %}<w:keepNext/>{% endif %}
{% if hang or indent %}<w:ind w:left="{{ indent }}" w:right="{{ hang }}"/>{% endif %}
<w:jc w:val="{{ align }}"/>
</w:pPr>
{% for piece, is_italic in runs %}
<w:r><w:rPr>{% if bold %}<w:b/>{% endif %}{% if is_italic %}<w:i/>{% endif %}</w:rPr><w:t xml:space="preserve">{{ piece }}</w:t></w:r>
{% endfor %}
</w:p>
</w:tc>
{% endmacro %}
{% set strips = panel.strips %}
<w:tbl xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">
<w:tblPr>
<w:tblW w:w="{{ widths | sum }}" w:type="dxa"/>
<w:tblBorders>{{ rule("top") }}{{ rule("bottom") }}</w:tblBorders>
<w:tblLayout w:type="fixed"/>
<w:tblCellMar><w:left w:w="60" w:type="dxa"/><w:right w:w="60" w:type="dxa"/></w:tblCellMar>
</w:tblPr>
<w:tblGrid>{% for width in widths %}<w:gridCol w:w="{{ width }}"/>{% endfor %}</w:tblGrid>
{% if panel.groups %}
<w:tr><w:trPr><w:cantSplit/><w:tblHeader/></w:trPr>
{% for name, span in panel.groups %}
{% set start = panel.groups[:loop.index0] | sum(attribute=1) %}
{{ cell([(name, false)], widths[start:start + span] | sum, "center", span, ruled=name, low=true) }}
{% endfor %}
</w:tr>
{% endif %}
<w:tr><w:trPr><w:cantSplit/><w:tblHeader/></w:trPr>
{% for strip in strips %}
{{ cell(apa.heading_runs(strip.heading), widths[loop.index0], "left" if strip.is_text else "right", ruled=true, indent=indents[loop.index0], low=true) }}
{% endfor %}
</w:tr>
{% for row in panel.rows %}
{% set keep = keep_last if loop.last else loop.length <= kept_rows or loop.index < 3 %}
<w:tr><w:trPr><w:cantSplit/></w:trPr>
{% for strip in strips %}
{% set marked = strip.is_marked(row) %}
{{ cell([(strip.cells[row] + cells.MARK * marked, false)], widths[loop.index0], "left" if strip.is_text else "right", bold=marked, keep=keep, indent=indents[loop.index0], hang=100 * (strip.marked is not none and not marked)) }}
{% endfor %}
</w:tr>
{% endfor %}
</w:tbl>
