"""Holds the window, the tray and the QThread worker layer. It is the only package that imports Qt."""
