"""Find phonetic events in running speech with support vector machines."""
