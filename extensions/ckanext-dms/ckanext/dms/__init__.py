"""What the platform adds to CKAN."""
