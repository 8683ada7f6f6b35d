"""What plugins use to reach across servers. All of it works alike on a lone server."""
