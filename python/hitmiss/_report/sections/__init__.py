"""A file for each section of a report.

``blocks(document, medium)`` lays it out for a terminal, Markdown or a browser. A section that is a
table has the name of its JSON key, and ``captioned(paper)`` gives it as a paper would.
"""
