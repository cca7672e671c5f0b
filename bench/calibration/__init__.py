"""How often intervals cover the truth and tests err, on simulated test sets.

Run it with ``python -m bench.calibration``.
"""
