"""Trajectories in Harbor's Agent Trajectory Interchange Format."""
