"""The window, the tray and the QThread worker layer. The only package that imports Qt."""
