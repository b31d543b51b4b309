"""What is particular to speech: representations, phones, recipes, measurements. Internal."""
