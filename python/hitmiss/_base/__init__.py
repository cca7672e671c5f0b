"""What every other layer uses: checks of arguments, settings, locks and atomic writes."""
