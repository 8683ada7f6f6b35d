"""`motorpool testdrive`: puts a kind through its paces, so that it can be tuned with no client."""
