"""Describes arrays, files and their options to the native module. It knows no task."""
