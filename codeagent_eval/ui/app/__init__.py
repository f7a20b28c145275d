"""The running app: its window, menus, tray and start-up."""
