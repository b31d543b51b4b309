"""The decoder, its grammars, and the pronunciations that they are made from."""
