"""Draws plain data as text, Markdown, LaTeX, HTML or a plot."""
