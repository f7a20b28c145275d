"""Reads Kilo, which is a fork of OpenCode and stores its sessions in the same way."""
