"""A session as a tree of spans. `building` makes them, and `waterfall` packs them for the window."""
