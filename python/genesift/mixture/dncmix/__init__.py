"""The five programs of the original DNC-MIX, on their own files."""
