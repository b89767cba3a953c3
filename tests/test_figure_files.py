"""The report's figures, saved as files for a journal."""

from pathlib import Path

import matplotlib as mpl
import pytest
from PIL import Image

import canonica as cn

from helpers import related_sets

x, y = related_sets(60)
fit = cn.cva(x.rename(columns={"a0": "身長"}), (y["b0"] > y["b0"].median()).rename("群"))


def test_a_pdf_has_truetype_fonts_and_leaves_the_settings_alone(tmp_path):
    with mpl.rc_context({"pdf.fonttype": 3}):
        (file,) = fit.save_figures(tmp_path / "new")
        assert mpl.rcParams["pdf.fonttype"] == 3
    assert file.name == "figure-1-groups-on-the-canonical-variates.pdf"
    assert b"/CIDFontType2" in file.read_bytes()
    assert b"/Type3" not in file.read_bytes()
    assert (file.parent / "figure-captions.txt").read_text("utf-8").startswith("Figure 1. Groups")


def test_the_other_formats(tmp_path):
    assert b"<svg" in fit.save_figures(tmp_path, "svg")[0].read_bytes()
    for name in ("png", "tiff"):
        with Image.open(fit.save_figures(tmp_path, name)[0]) as image:
            assert (image.format.lower(), round(image.info["dpi"][0])) == (name, 600)
    with pytest.raises(cn.OptionError, match="format"):
        fit.save_figures(tmp_path, "gif")


def test_the_command_saves_figures_or_says_why_not(run):
    x.join(y).to_csv("a.csv", index=False)
    line = "rda a.csv --y b0,b1,b2 --x a0,a1"
    assert "figure-1-ordination-triplot.pdf" in run(f"{line} --figures out").err
    assert len(list(Path("out").glob("*.pdf"))) == 2
    assert "--figures FOLDER" in run(f"{line} --out r.pdf").err
    assert "it is a file" in run(f"{line} --figures a.csv").err
    assert "without --figures" in run(f"{line} --figure-format svg").err
    assert "has no figures" in run("missingness a.csv --figures none").err
    assert not Path("none").exists()
