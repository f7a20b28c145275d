"""Turns a session into a tree of spans. `building` makes them, and `waterfall` packs them for the window."""
