"""What a procedure does over repeated samples."""
