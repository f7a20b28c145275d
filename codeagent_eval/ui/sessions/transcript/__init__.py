"""The Transcript tab. It is imported and built when it is first opened."""
