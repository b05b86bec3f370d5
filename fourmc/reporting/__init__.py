"""Drawing finished results."""
