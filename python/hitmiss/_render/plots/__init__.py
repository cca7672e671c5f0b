"""Pictures of matrices and reports. matplotlib is imported only when one is drawn."""
