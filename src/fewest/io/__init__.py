"""Files in and out: the reader, the writer, stored results, and replaying them."""
