"""Starts the desktop app, and holds its window, menus and tray."""
