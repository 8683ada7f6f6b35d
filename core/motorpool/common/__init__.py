"""Small things that every layer needs: errors, vectors, and reading what people saved."""
