"""Tests models and agents before they are trusted, with one engine, one sandbox interface and three kinds of suite."""
