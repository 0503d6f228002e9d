"""What all readers share: opening a file, cleaning console text, and building curves."""
