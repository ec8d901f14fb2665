"""One recipe per method, and the table that lists them."""
