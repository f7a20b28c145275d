import importlib

import pytest
from PySide6.QtGui import QImageReader

from tests.support.installed import ROOT


@pytest.mark.parametrize(
    ("kind", "sizes"), [("ico", {16, 24, 32, 48, 64, 128, 256}), ("icns", {32, 64, 128, 256, 512, 1024})]
)
def test_qt_reads_back_every_size(qapp, monkeypatch, tmp_path, kind, sizes):
    monkeypatch.syspath_prepend(ROOT / "packaging")
    path = tmp_path / f"app.{kind}"
    path.write_bytes(getattr(importlib.import_module("bundling.icons"), kind)())
    reader = QImageReader(str(path))
    images = [reader.read() for number in range(reader.imageCount()) if reader.jumpToImage(number)]
    assert {each.width() for each in images} == sizes
    assert {each.pixelColor(each.width() // 2, each.height() // 2).name() for each in images} == {"#f5b324"}
